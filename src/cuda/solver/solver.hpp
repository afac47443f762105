// Programs by cuSOLVER and cuBLAS, on copies that a kernel of ours makes and turns into results.
#pragma once

#include "cuda/device.hpp"
#include "cuda/jit.hpp"
#include "job/job.hpp"

namespace manymat::cuda::solver {

// Whether both libraries are installed, and the job is within their limits.
bool can_run(const Job& job, int device);

void run(const Job& job, manymat::Backend& backend, int device, Stream stream);

// Takes the workspace that run() would, and names the libraries.
std::string plan(const Job& job, manymat::Backend& backend, int device);

KernelSource kernel_source(const Job& job, const DeviceInfo& device);

}  // namespace manymat::cuda::solver
