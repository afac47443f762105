#include "tuning/panels.hpp"

#include "tuning/layout.hpp"

namespace manymat::tuning {
namespace {

constexpr Choice by_panels{Route::memory, kernel::warp_size, 8, 1, Method::blocked};

}  // namespace

std::vector<Choice> panel_choices(const Problem& problem, const cuda::DeviceInfo& device) {
  if (std::min(problem.extents.m, problem.extents.n) <= 64 || !can_use_panels(problem, by_panels, device))
    return {};
  return {by_panels};
}

bool can_use_panels(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device) {
  const Long bytes =
      stage_bytes(problem.traits(), problem.type, problem.extents) + sizeof(kernel::DirectoryEntry);
  return choice == by_panels && problem.traits().has_blocked_form && bytes <= device.shared_per_block;
}

double cost_by_panels(const Problem& problem, const cuda::DeviceInfo& /*device*/) {
  const kernel::Traits& traits = problem.traits();
  const double m = problem.extents.m, n = problem.extents.n, k = problem.extents.k;
  const double products =
      traits.posts_columns ? traits.passes * traits.updates * m * n * n : traits.passes * n * n * k / 2;
  const double waiting = (traits.posts_columns ? 1000 : 200) * traits.passes * n;
  return products * (is_complex(problem.type) ? 4 : 1) / 40 +
         waiting / (problem.regime == Regime::few ? 1 : 2);
}

}  // namespace manymat::tuning
