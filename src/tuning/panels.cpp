#include "tuning/panels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "manymat/gpu/spectral_room.hpp"

namespace manymat::tuning {
namespace {

using kernel::warp_size;

// The kernels may use 128 registers a thread.
constexpr int most_warps = 16;

bool holds_panels(const Problem& problem) { return problem.traits().pivots || problem.traits().sums_columns; }

kernel::StageLayout stage_of(const Problem& problem) { return {size_of(problem.type)}; }

int rows_in_registers(const Problem& problem, int warps, int width) {
  constexpr int registers_for_panel = 80;
  const int per_row =
      kernel::ceil_div(width, warps) * size_of(problem.type) / 4 + (problem.traits().pivots ? 1 : 0);
  return std::min(registers_for_panel / per_row, problem.traits().pivots ? 32 : 64) * warp_size;
}

// What is left for a panel, beside the boards and the short slots.
int rows_in_shared_memory(const Problem& problem, int width, const cuda::DeviceInfo& device) {
  return device.shared_per_block * 3 / 4 / ((width + 1) * size_of(problem.type)) / warp_size * warp_size;
}

// The widest panel that fits registers, or else shared memory.
int usual_width(const Problem& problem, int warps, const cuda::DeviceInfo& device) {
  const int side = stage_of(problem).side(), m = problem.extents.m;
  if (!holds_panels(problem)) return is_spectral(problem.traits()) ? 16 : side;
  for (const int width : {side, side / 2})
    if (m <=
        std::min(rows_in_registers(problem, warps, width), rows_in_shared_memory(problem, width, device)))
      return width;
  int width = side;
  while (width > 4 && m > rows_in_shared_memory(problem, width, device)) width /= 2;
  return width;
}

int usual_warps(const Problem& problem) {
  const kernel::Traits& traits = problem.traits();
  const Dims dims = problem.extents;
  const int words = size_of(problem.type) / 4;
  // Blocks that share a multiprocessor would push each other's powers out of the cache.
  if (traits.chains_products && words > 1) return most_warps;
  // A solve's warps have a strip of columns each, and wide types need more of them to keep up with memory.
  const int solving = dims.k <= 4 || dims.n <= 128 ? 128 : std::max(dims.k, 128) * std::min(words, 2);
  const int factorising = dims.n * (dims.n > 256 && words > 1 ? 2 : 1) * (words > 2 ? 2 : 1) / 2;
  const int spectral = dims.m * (traits.bulges ? 1 : std::min(words, 2));
  const int lines = is_spectral(traits)     ? spectral
                    : holds_panels(problem) ? dims.m
                    : traits.posts_columns  ? factorising
                                            : solving;
  const bool is_short = problem.regime != Regime::full && problem.regime != Regime::mixed;
  return std::clamp(int(std::bit_ceil(unsigned(lines))) / warp_size * (is_short ? 2 : 1), 2, most_warps);
}

// Fitted on an H100, in cycles for each entry of each step, for each entry, and for each step.
double cost_of_spectrum(const Problem& problem, const cuda::DeviceInfo& device) {
  const kernel::Traits& traits = problem.traits();
  const double m = problem.extents.m, n = problem.extents.n, words = size_of(problem.type) / 4.0;
  const double slowdown = is_double(problem.type) ? std::max(1.0, device.float64_slowdown / 4.0) : 1;
  const double share = (problem.extents.k != 0 ? 1 : 0.7) * (traits.passes == 2 ? 1.65 : 1) * slowdown;
  if (problem.regime != Regime::few)
    return share * m * n *
           (traits.bulges ? 3 * n * std::pow(words, 1.3) : std::max((0.16 * n + 16) * words, 5000 / m));
  return share * n *
         (traits.bulges ? 0.9 * n * n * words + 600 * n * std::sqrt(words)
                        : 0.085 * m * n * words + 10000 * std::sqrt(words));
}

}  // namespace

std::vector<Choice> panel_choices(const Problem& problem, const cuda::DeviceInfo& device) {
  if (std::min(problem.extents.m, problem.extents.n) < 32 ||
      std::max(problem.extents.m, problem.extents.n) <= 48)
    return {};
  const int n = problem.extents.n, warps = usual_warps(problem);
  const bool is_wide_chain = problem.traits().chains_products && size_of(problem.type) > 4;
  const int span = is_wide_chain ? (n <= 128 ? 64 : 32)
                   : n <= 128    ? 32
                   : n <= 512    ? 64
                                 : 128,
            other_span = span == 64 && n <= 256 ? 32
                         : span == 128          ? 64
                                                : 2 * span;
  std::vector<Choice> choices;
  const auto add = [&](int q, int narrower, int columns) {
    if (q < 2 || q > most_warps) return;
    const Choice choice{
        Route::memory, warp_size, q, 1, Method::blocked, usual_width(problem, q, device) / narrower, columns};
    if (can_use_panels(problem, choice, device) && std::ranges::find(choices, choice) == choices.end())
      choices.push_back(choice);
  };
  add(warps, 1, span);
  add(warps / 2, 1, span);
  if (problem.traits().pivots && size_of(problem.type) > 4) add(warps, 2, span);
  add(warps, 1, other_span);
  add(warps * 2, 1, span);
  if (holds_panels(problem)) add(warps, 2, span);
  add(warps / 2, 1, other_span);
  return choices;
}

bool can_use_panels(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device) {
  const int side = stage_of(problem).side();
  const bool is_well_formed = choice.route == Route::memory && choice.p == warp_size && choice.teams == 1 &&
                              std::has_single_bit(unsigned(choice.q)) && choice.q <= most_warps &&
                              std::has_single_bit(unsigned(choice.panel)) && choice.panel >= 4 &&
                              choice.panel <= side && choice.span >= side && choice.span <= 256 &&
                              choice.span % side == 0;
  return problem.traits().has_blocked_form && is_well_formed &&
         stage_of(problem).bytes(plan_panels(problem, choice, device)) < device.shared_per_block;
}

kernel::Panels plan_panels(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device) {
  kernel::Panels plan{choice.panel, choice.span};
  if (is_spectral(problem.traits())) {
    const Long bytes = kernel::SpectralRoom{problem.extents, plan, size_of(problem.type)}.all_vectors() *
                       size_of(problem.type);
    plan.shares_vectors = problem.extents.m < largest_bucket &&
                          stage_of(problem).bytes(plan) + bytes + 1024 <= device.shared_per_block;
  }
  if (!holds_panels(problem)) return plan;
  const int rows = kernel::round_up(problem.extents.m, warp_size),
            room = rows_in_shared_memory(problem, choice.panel, device);
  plan.held_rows = std::min({rows, room, rows_in_registers(problem, choice.q, choice.panel)});
  if (rows > plan.held_rows) plan.staged_rows = std::min(rows, room);
  return plan;
}

bool wants_crew(const Problem& problem) {
  const Dims dims = problem.extents;
  const double terms =
      double(dims.m) * dims.n * std::max(problem.traits().posts_columns ? dims.n : 0, dims.k);
  const bool is_narrow_solve = !problem.traits().posts_columns && dims.k <= 32;
  if (is_narrow_solve || is_spectral(problem.traits()) || problem.regime == Regime::mixed) return false;
  // The workspace may hold too few of the largest matrices to fill the card.
  return problem.regime == Regime::full ? double(dims.m) * dims.n * size_of(problem.type) >= 1 << 24
                                        : terms >= 3e7;
}

double cost_by_panels(const Problem& problem, const cuda::DeviceInfo& device) {
  const kernel::Traits& traits = problem.traits();
  const double m = problem.extents.m, n = problem.extents.n, k = problem.extents.k;
  const double words = size_of(problem.type) / 4.0, steps = std::min(m, n);
  if (is_spectral(traits) || (is_pseudo_inverse(problem) && n > 128))
    return cost_of_spectrum(problem, device);
  // Fitted on an H100: multiply-adds in a cycle, and the cycles that a column waits at 256 rows.
  const double slowdown = is_double(problem.type) ? std::max(1.0, device.float64_slowdown / 2.0) : 1;
  const double rate = (is_complex(problem.type) ? 20 : 50) / (is_double(problem.type) ? 1.7 : 1) / slowdown;
  const double waiting = traits.sums_columns ? 4600
                         : traits.pivots     ? 1500
                         : traits.posts_columns
                             ? 700
                             : (problem.regime == Regime::few && k > 32 ? 500 : 220) * traits.passes;
  const double growth = traits.posts_columns ? std::pow(m / 256, m > 1024 ? 1 : 0.7) : 1;
  const double serial = steps * waiting * growth * (traits.inverts ? 2 : 1) * std::sqrt(words);
  const double products =
      traits.passes * (traits.posts_columns ? traits.updates * m * n * steps : n * n * k / 2) / rate;
  if (wants_crew(problem) && problem.regime != Regime::full) return serial + products / 8;
  // A solve's blocks are small, so many of them wait together.
  return products + serial / (problem.regime == Regime::few ? 1 : traits.posts_columns ? 1.5 : 3);
}

}  // namespace manymat::tuning
