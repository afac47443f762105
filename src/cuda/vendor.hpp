// The jobs that go to one of NVIDIA's libraries.
#pragma once

#include <optional>

#include "cuda/device.hpp"
#include "cuda/jit.hpp"
#include "job/job.hpp"

namespace manymat::cuda {

// Whether the library is installed and can take this job.
bool vendor_can_run(const Job& job, int device);

void run_by_vendor(const Job& job, manymat::Backend& backend, int device, Stream stream);

// Submits the jobs and takes the workspace that run_by_vendor() would, and names the library.
std::string plan_by_vendor(const Job& job, manymat::Backend& backend, int device);

// The kernel of ours that run_by_vendor() launches itself, if any.
std::optional<KernelSource> source_for_vendor(const Job& job, const DeviceInfo& device);

}  // namespace manymat::cuda
