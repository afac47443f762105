// The few lines that instantiate a kernel. They are made of numbers and our own names only.
#pragma once

#include "cuda/jit.hpp"
#include "tuning/layout.hpp"

namespace manymat::cuda {

// The type as kernel source spells it.
std::string scalar_name(Type type);

KernelSource source_of(const tuning::Problem& problem, const tuning::Choice& choice,
                       const DeviceInfo& device);

}  // namespace manymat::cuda
