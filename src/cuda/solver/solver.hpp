// The direct programs by cuSOLVER and cuBLAS, on copies that a kernel of ours makes and turns into results.
#pragma once

#include "cuda/jit.hpp"
#include "job/job.hpp"

namespace manymat::cuda::solver {

// Whether both libraries are installed, and the job is within their limits.
bool can_run(const Job& job, int device);

void run(const Job& job, manymat::Backend& backend, int device, Stream stream);

// Of the one kernel that serves every program and size in that type.
KernelSource kernel_source(Type type);

}  // namespace manymat::cuda::solver
