// Which kernels share a batch of mixed sizes.
#pragma once

#include <vector>

#include "cuda/device.hpp"
#include "job/job.hpp"

namespace manymat::cuda {

// The job itself for the largest matrices, and then the same with smaller slots for each class below.
std::vector<Job> size_classes(const Job& job, const DeviceInfo& device);

// The most blocks for a kernel on the chip that gathers its matrices.
Long gathering_blocks(const Job& job, int teams, int resident_blocks, const DeviceInfo& device);

}  // namespace manymat::cuda
