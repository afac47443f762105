// The choices of kernel by panels, and what they need and cost.
#pragma once

#include <vector>

#include "manymat/gpu/launch.hpp"
#include "tuning/problem.hpp"

namespace manymat::tuning {

// The best guess first. Empty where the program has no such form.
std::vector<Choice> panel_choices(const Problem& problem, const cuda::DeviceInfo& device);

bool can_use_panels(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device);

kernel::Panels plan_panels(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device);

// Whether its kernel lets spare blocks help.
bool wants_crew(const Problem& problem);

// In the units of cost.hpp.
double cost_by_panels(const Problem& problem, const cuda::DeviceInfo& device);

}  // namespace manymat::tuning
