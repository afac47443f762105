// Our kernels around cuSOLVER's routines: one for each family and type, whatever the program and size.
#pragma once

#include "cuda/jit.hpp"
#include "job/job.hpp"
#include "manymat/vendor/round.hpp"

namespace manymat::cuda::solver {

enum class Family { direct, spectral };

KernelSource kernel_source(Family family, Type type);

// Compiles and loads it on first use.
const Kernel& kernel_for(Family family, Type type, int device);

// The most that a task takes is a partial determinant for each thread.
inline constexpr int shared_bytes = kernel::vendor::block_threads * 32;

}  // namespace manymat::cuda::solver
