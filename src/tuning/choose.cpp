#include "tuning/choose.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "tuning/cost.hpp"
#include "tuning/panels.hpp"

namespace manymat::tuning {
namespace {

using kernel::warp_size;
constexpr int most_threads = 1024;

struct Ranked {
  double cost;
  Choice choice;
};

// Teams with idle rows or columns of threads are feasible, but never worth a try.
bool is_sensible(const Problem& problem, int p, int q) {
  const int tile = problem.traits().tile;
  const kernel::Slot slot = problem.slots().at[tile == kernel::none ? 0 : tile];
  if (tile == kernel::none) return (p == 1 || 8 * p <= slot.rows) && q < 2 * slot.rows;
  // Larger sums would leave a multiprocessor only a few warps, and still spill.
  const int words =
      kernel::ceil_div(slot.rows, p) * kernel::ceil_div(slot.columns, q) * size_of(problem.type) / 4;
  if (problem.traits().chains_products && words > 72) return false;
  // Tall shares of a few columns take long to compile, and make every step wait for one thread.
  if (problem.traits().posts_columns && q > 1 && p < warp_size && slot.rows > 16 * p) return false;
  if (problem.traits().posts_publicly && slot.rows > 64 && p * q * 128 < slot.rows * slot.columns)
    return false;
  return p < 2 * slot.rows && q < 2 * slot.columns;
}

bool applies(Method method, const Problem& problem, int p, int q) {
  if (method == Method::jacobi) return p * q == 1 && problem.extents.n <= problem.traits().largest_jacobi;
  return method == Method::usual || (problem.traits().pivots && p > 1);
}

void add_register_teams(const Problem& problem, const cuda::DeviceInfo& device, int p, int q,
                        std::vector<Ranked>& ranked) {
  for (const Method method : {Method::usual, Method::board, Method::jacobi}) {
    if (!applies(method, problem, p, q)) continue;
    const std::size_t first = ranked.size();
    for (const int threads : {64, 128, 32}) {
      if (p * q > warp_size && ranked.size() > first) break;
      const Choice choice{Route::registers, p, q, p * q > warp_size ? 1 : threads / (p * q), method};
      const Layout layout = lay_out(problem, choice, device);
      if (layout.resident_blocks > 0)
        ranked.push_back({cost_in_registers(problem, choice, layout, device), choice});
    }
    // The size of the block matters less than the team's shape, so other shapes come first.
    const auto same_team = std::span(ranked).subspan(first);
    std::ranges::stable_sort(same_team, {}, &Ranked::cost);
    for (std::size_t later = 1; later < same_team.size(); ++later)
      same_team[later].cost *= 1 + 0.15 * double(later);
  }
}

bool chip_beats_panels(const Problem& problem, const cuda::DeviceInfo& device, const Ranked& chip,
                       double panels) {
  const kernel::Traits& traits = problem.traits();
  if (std::max(problem.extents.m, problem.extents.n) <= 64 || traits.chains_products) return true;
  // An iteration on the chip is serial, and needs several matrices on a multiprocessor to hide that.
  const int together = lay_out(problem, chip.choice, device).resident_blocks * chip.choice.teams;
  if (is_spectral(traits) && problem.regime != Regime::few && together * traits.passes < 7) return false;
  return chip.cost < panels;
}

// The rule is unsure where panels overtake the chip, so a short sweep must meet both.
void add_panels(const Problem& problem, const cuda::DeviceInfo& device, std::vector<Ranked>& ranked) {
  const double cost = cost_by_panels(problem, device);
  // Past 128 a kernel on the chip would be mostly padding, and slow to compile.
  const int shorter = std::min(problem.extents.m, problem.extents.n);
  const bool fits_chip = ranked.front().choice.route == Route::registers && shorter <= 128;
  std::size_t place = fits_chip && chip_beats_panels(problem, device, ranked.front(), cost) ? 1 : 0;
  for (const Choice& choice : panel_choices(problem, device)) {
    ranked.insert(ranked.begin() + Long(std::min(place, ranked.size())), {cost, choice});
    place += fits_chip ? 2 : 1;
  }
}

bool has_vendor(const Problem& problem) {
  return problem.traits().has_vendor_routine && problem.regime != Regime::mixed;
}

// To our own kernels, every batch that leaves multiprocessors idle is the same.
Problem for_own_kernels(Problem problem) {
  if (problem.regime == Regime::one || problem.regime == Regime::several) problem.regime = Regime::few;
  return problem;
}

// The rule knows the vendor's kernels least well, so a short sweep must meet them even where they rank low.
void add_vendor(const Problem& problem, const cuda::DeviceInfo& device, std::vector<Ranked>& ranked) {
  const kernel::Traits& traits = problem.traits();
  if (!has_vendor(problem) || !(is_product(traits) || suits_solver(traits, problem.extents))) return;
  const double cost = cost_of_vendor(problem, device);
  // Its decompositions of a long batch would take a sweep minutes.
  if ((is_spectral(traits) || is_pseudo_inverse(problem)) && cost > 5 * ranked.front().cost) return;
  // A matrix that fits the chip has more to fear from the panels.
  const bool is_third = !is_product(traits) && ranked.front().choice.route == Route::registers;
  const int place = cost < ranked.front().cost ? 0 : is_third ? 2 : 1;
  ranked.insert(ranked.begin() + place, {cost, {.route = Route::vendor}});
}

std::vector<Ranked> own_kernels(const Problem& problem, const cuda::DeviceInfo& device) {
  std::vector<Ranked> ranked;
  for (int p = 1; p <= warp_size; p *= 2)
    for (int q = 1; p * q <= most_threads; q *= 2)
      if (is_sensible(problem, p, q)) add_register_teams(problem, device, p, q, ranked);
  for (const auto& [p, q] : {std::pair{8, 32}, {16, 32}, {32, 8}, {32, 1}}) {
    const Choice choice{Route::memory, p, q, 1, Method::usual};
    // Up to 64 a team in memory might need a workspace, which those sizes promise to do without. A program
    // that works in its slots does the same in both kernels, but knows its extents in only one.
    const bool is_last_resort = problem.traits().tile == kernel::none ||
                                std::max({problem.extents.m, problem.extents.n, problem.extents.k}) <= 64;
    ranked.push_back({cost_in_memory(problem, choice, device) * (is_last_resort ? 1e6 : 1), choice});
  }
  std::ranges::stable_sort(ranked, {}, &Ranked::cost);
  add_panels(problem, device, ranked);
  return ranked;
}

// A row serves sizes from two thirds of its own, of the same proportions.
bool covers(const Row& row, Dims dims) {
  return row.m >= dims.m && row.n >= dims.n && row.k >= dims.k && (row.m == row.n) == (dims.m == dims.n) &&
         3 * dims.m > 2 * row.m && 3 * dims.n > 2 * row.n && 2 * dims.k >= row.k &&
         (dims.k == 1) == (row.k == 1);
}

const Row* nearest_row(const std::vector<Row>& rows, const Problem& problem, const cuda::DeviceInfo& device,
                       bool vendor) {
  const Row* nearest = nullptr;
  for (const Row& row : rows) {
    if (row.regime != problem.regime || !covers(row, problem.extents) ||
        row.program != problem.traits().name || row.dtype != name_of(problem.stored) ||
        (row.choice.route == Route::vendor && !vendor))
      continue;
    const bool is_nearer =
        nearest == nullptr || Long{row.m} + row.n + row.k < Long{nearest->m} + nearest->n + nearest->k;
    if (is_nearer && is_feasible(problem, row.choice, device)) nearest = &row;
  }
  // That a larger matrix did not fit the chip says nothing about this one.
  if (nearest != nullptr && nearest->choice.route == Route::memory &&
      Dims{nearest->m, nearest->n, nearest->k} != problem.extents &&
      candidates(problem, device).front().route != Route::memory)
    return nullptr;
  return nearest;
}

}  // namespace

bool is_feasible(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device) {
  if (choice.route == Route::vendor) return has_vendor(problem);
  if (choice.method == Method::blocked) return can_use_panels(problem, choice, device);
  if (!std::has_single_bit(unsigned(choice.p)) || !std::has_single_bit(unsigned(choice.q)) ||
      choice.p > warp_size || choice.q > most_threads || choice.teams < 1 || choice.teams > most_threads)
    return false;
  const int threads = choice.p * choice.q * choice.teams;
  if (threads > most_threads || threads % warp_size != 0) return false;
  if (choice.method == Method::jacobi && !applies(choice.method, problem, choice.p, choice.q)) return false;
  return choice.route == Route::memory ? choice.teams == 1
                                       : lay_out(problem, choice, device).resident_blocks > 0;
}

std::vector<Choice> candidates(const Problem& problem, const cuda::DeviceInfo& device) {
  std::vector<Ranked> ranked = own_kernels(for_own_kernels(problem), device);
  add_vendor(problem, device, ranked);
  std::vector<Choice> choices;
  choices.reserve(ranked.size());
  for (const Ranked& entry : ranked) choices.push_back(entry.choice);
  return choices;
}

Decision choose(const Problem& problem, const cuda::DeviceInfo& device, bool vendor) {
  vendor = vendor && has_vendor(problem);
  if (const auto& forced = forced_choice(); forced && (vendor || forced->route != Route::vendor)) {
    if (!is_feasible(problem, *forced, device))
      throw std::invalid_argument(std::string(problem.traits().name) + ": this card cannot run " +
                                  to_string(*forced) + " at this size");
    return {*forced, "forced"};
  }
  const Tables& known = tables(device.arch);
  if (const Row* row = nearest_row(known.user, problem, device, vendor)) return {row->choice, "user table"};
  if (const Row* row = nearest_row(known.shipped, problem, device, vendor))
    return {row->choice, "shipped table"};
  if (problem.regime == Regime::mixed) {
    // A class of sizes is much like a full batch of its largest.
    Problem uniform = problem;
    uniform.regime = Regime::full;
    return choose(uniform, device, false);
  }
  const std::vector<Choice> ranked = candidates(problem, device);
  const bool is_vendors = vendor && ranked[0].route == Route::vendor;
  if (const Problem own = for_own_kernels(problem); !is_vendors && own.regime != problem.regime)
    return choose(own, device, false);
  return {ranked[!vendor && ranked[0].route == Route::vendor ? 1 : 0], "cost rule"};
}

std::optional<Choice>& forced_choice() {
  thread_local std::optional<Choice> choice;
  return choice;
}

std::string to_string(const Choice& choice) {
  if (choice.route == Route::vendor) return "vendor";
  const std::string team = std::to_string(choice.p) + "x" + std::to_string(choice.q);
  if (choice.method == Method::blocked)
    return team + " by panels of " + std::to_string(choice.panel) + " in spans of " +
           std::to_string(choice.span);
  if (choice.route == Route::memory) return team + " in memory";
  return team + " in registers, " + std::to_string(choice.teams) + " per block" +
         (choice.method == Method::board    ? ", rows by board"
          : choice.method == Method::jacobi ? ", Jacobi"
                                            : "");
}

}  // namespace manymat::tuning
