// How a launch reaches its operands: the kind of copy for a team in registers, and the slots' homes for a
// team in memory. Neither changes a result.
#pragma once

#include "cuda/device.hpp"
#include "job/job.hpp"
#include "manymat/gpu/launch.hpp"
#include "tuning/layout.hpp"

namespace manymat::cuda {

void choose_transfers(const Job& job, const kernel::Config& config, kernel::Launch& launch);

struct MemoryPlan {
  int shared_bytes = 0;
  int blocks = 0;
  int helpers = 0;  // more blocks, which have no matrix and no workspace
};

// Also sets the launch's workspace_per_block and seats.
MemoryPlan choose_residences(const Job& job, const tuning::Choice& choice, const DeviceInfo& device,
                             kernel::Launch& launch);

}  // namespace manymat::cuda
