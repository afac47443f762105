#include "tuning/cost.hpp"

#include <algorithm>
#include <cmath>

namespace manymat::tuning {
namespace {

constexpr double warp = kernel::warp_size, schedulers = 4;

double multiply_adds(Type type) { return is_complex(type) ? 4 : 1; }

// Issue cycles of one multiply-add.
double multiply_add_cycles(Type type, const cuda::DeviceInfo& device) {
  return multiply_adds(type) * (is_double(type) ? device.float64_slowdown : 1);
}

double memory_cycles(const Problem& problem, const cuda::DeviceInfo& device) {
  double bytes = 0;
  for (const kernel::Slot& slot : problem.slots().at) {
    const double read = slot.input == kernel::none ? 0 : slot.part == kernel::Part::full ? 1 : 0.7;
    bytes +=
        (read + (slot.output == kernel::none ? 0 : 1)) * slot.rows * slot.columns * size_of(problem.stored);
  }
  return bytes * device.multiprocessors * device.cycles_per_ns / (0.9 * device.bytes_per_ns);
}

// What one thread does to one matrix, in issue cycles, in passes through shared memory, and in waiting.
struct Effort {
  double issue = 0, shared = 0, waiting = 0;
  double code = 0;  // instructions
};

Effort effort_on_tile(const Problem& problem, const Choice& choice, int slot, bool is_first,
                      const cuda::DeviceInfo& device) {
  const kernel::Traits& traits = problem.traits();
  const Share share = share_of(problem, choice, slot);
  const double words = size_of(problem.type) / 4.0, multiply = multiply_add_cycles(problem.type, device);
  const double levels = traits.pivots && choice.p >= 16 && device.arch >= 80 ? 2 : std::log2(choice.p);
  const double rows = share.rows, columns = share.columns;
  const double teams_in_warp = std::max(1.0, warp / (choice.p * choice.q));
  const bool factorises = is_first && traits.posts_columns;
  const int passes = is_first ? traits.passes : 2;
  const double steps = double(passes) * std::min(problem.extents.n, traits.posts_columns ? problem.extents.m
                                                                                         : problem.extents.n);

  // Shrinking work is spread unevenly: each step pays for whole local rows and columns.
  const double fraction = is_first ? traits.updates / traits.density : 0.5;
  const double uneven = 1 + (1 - fraction) * (factorises ? 1 / columns + 0.5 / rows : 1 / rows);
  const double updating = fraction * uneven * share.entries * multiply;
  Effort step{.issue = updating + 4};
  if (factorises) {
    const double live_rows = traits.pivots ? rows : rows / 2 + 0.5;
    const double live_columns = traits.updates == 1 ? columns : columns / 2 + 0.5;
    const double owners = std::min(1.0, warp / (choice.p * choice.q));
    step.issue += owners * (14 + 6 * multiply + live_rows * (multiply + words));
    step.waiting = 90 + 12 * multiply + (choice.q > 1 ? 50 : 0) + (choice.p * choice.q > warp ? 30 : 0);
    if (choice.q > 1)
      step.shared += (1 + owners) * live_rows * words * std::max(0.5, teams_in_warp * choice.p / warp) + 2;
    if (traits.posts_publicly && choice.p * choice.q > 1)
      step.shared += live_columns * std::max(1.0, words / 2) * (choice.q == 1 ? 0.5 : 1);
    if (traits.pivots) {
      const bool shuffles = choice.method == Method::usual || choice.p == 1;
      const double selects =
          shuffles ? (rows - 1) * live_columns * words * 1.5 : rows * (2 + live_columns * words / 4);
      // With one row each, threads have nothing to search or select among.
      const double searched = rows == 1 ? 0 : rows;
      step.issue += owners * (searched * (6 + 2 * words) + levels * (3 + words)) + 5 * searched + selects;
      if (rows == 1) step.issue *= 0.8;
      if (choice.p > 1)
        step.shared += owners * levels * 2.5 +
                       live_columns * words * (shuffles ? 1 : 0.5 + std::min(teams_in_warp, 4 * rows) / 4);
      step.waiting += levels * 55;
    }
    if (traits.sums_columns) {
      step.shared += levels * (live_columns * words + 2 * owners);
      step.issue += levels * live_columns * words + live_columns * multiply + 20 * owners;
      step.waiting += levels * 60;
    }
  } else if (traits.updates == 1 && is_first) {
    step.shared = (rows + columns) * words / 2;
  } else {
    step.issue += columns * (multiply + words) + 2;
    step.shared = (rows / 2 + 0.5) * std::max(1.0, teams_in_warp * choice.p * words / 12) +
                  (choice.p > 1 ? columns * words : 0);
    step.waiting = choice.p > 1 ? 50 + 4 * multiply : 8 * multiply;
  }
  // A step's code stands once for each local index. Slow float64 instructions are no longer than others.
  const bool unrolls =
      kernel::is_worth_unrolling(share.rows * share.columns, int(steps) / passes, is_complex(problem.type));
  const double copies = factorises            ? (unrolls ? steps : passes * columns)
                        : traits.updates == 1 ? 4
                                              : passes * rows;
  const double instructions =
      step.issue + step.shared / 2 - (1 - multiply_adds(problem.type) / multiply) * updating;
  const double moves = 2 * share.entries * words;
  return {steps * (step.issue + step.shared / 2) + 2 * moves, steps * step.shared + moves,
          steps * step.waiting, copies * instructions};
}

// Programs that work in their slots deal whole lines out, and leave the rotations to one thread.
Effort effort_in_slots(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device) {
  const kernel::Traits& traits = problem.traits();
  const double m = problem.extents.m, n = problem.extents.n, threads = choice.p * choice.q;
  const double words = size_of(problem.type) / 4.0, multiply = multiply_add_cycles(problem.type, device);
  const double real = multiply / multiply_adds(problem.type), vectors = problem.extents.k != 0 ? 1 : 0;
  if (choice.method == Method::jacobi) return {2 * n * n * (30 * real + 4 * (1 + vectors) * n * multiply)};

  // A reflection, at two thirds of the matrix.
  const double length = (m - n / 3) / choice.p, turns = 2 * n / 3 / choice.q + 0.5,
               levels = std::log2(choice.p);
  const double reflections = (traits.passes + 0.5) * (1 + 0.7 * vectors) * n;
  Effort effort{reflections * (90 + (length + 4 * levels) * (4 + turns * (4 + 2 * multiply))),
                reflections * (length + levels) * (1.5 + 3 * turns * words),
                reflections * (350 + 60 * levels + 25 * length * std::max(1.0, turns / 3))};

  const double steps = n * n + 4 * n;
  const double rows = vectors * std::ceil(m / threads) * traits.rotations;
  const double chased = traits.bulges ? (1 + 2 * vectors) * (0.7 * n / threads + 0.5) : 0;
  const double serial = traits.rotations * std::min(1.0, warp / threads) + (traits.bulges ? 3 : 0);
  effort.issue +=
      steps * (serial * (18 + 12 * real) + rows * (2 + 2 * words * real) + chased * (10 + 5 * multiply));
  effort.shared += steps * (3 * serial + (2 * rows + 6 * chased) * words);
  effort.waiting +=
      steps * (traits.rotations * (50 + 20 * real) + 8 * rows + (traits.bulges ? 250 + 40 * chased : 0));
  return effort;
}

double combined(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += std::pow(limit, 3);
  return std::cbrt(sum);
}

// Where float64 is fast, the vendor has tensor cores for it.
double vendor_multiply_add_cycles(Type type, const cuda::DeviceInfo& device) {
  return multiply_add_cycles(type, device) * (is_double(type) && device.float64_slowdown <= 2 ? 0.5 : 1);
}

double typical_batch(const Problem& problem, const cuda::DeviceInfo& device) {
  switch (problem.regime) {
    case Regime::one: return 1;
    case Regime::several: return 8;
    case Regime::few: return 24;
    default: return device.multiprocessors;
  }
}

// Fitted on an H100. The time of a typical batch, which our kernels do in about the time of one matrix.
double cost_of_solver(const Problem& problem, const cuda::DeviceInfo& device) {
  // Cycles for the launches of a call, and that each column waits in potrf, getrf, geqrf with orgqr, and
  // trsm.
  constexpr double launches = 60000, cholesky = 600, lu = 3400, qr = 7200, substitution = 200;
  constexpr double overlap = 2.5;  // of the factorisations that have no batched routine
  // Real multiply-adds in a cycle of one multiprocessor.
  constexpr double single_rate = 64, batched_rate = 24;

  const kernel::Traits& traits = problem.traits();
  const double m = problem.extents.m, n = problem.extents.n, k = problem.extents.k, steps = std::min(m, n);
  const double count = typical_batch(problem, device), turns = std::max(1.0, count / overlap);
  // Past a few matrices Cholesky and the solves take batched routines, which wait about three times as long.
  const double batched = count > 2 ? 3.5 : 1;
  const double column = traits.sums_columns    ? qr * turns
                        : traits.pivots        ? lu * turns
                        : traits.posts_columns ? cholesky * batched
                                               : 0;
  const double factorising = traits.posts_columns ? traits.updates * m * n * steps : 0;
  const double products = traits.passes * (factorising + (traits.sums_columns ? 0 : n * n * k / 2));
  const double rate = count > 4 && !traits.pivots && !traits.sums_columns ? batched_rate : single_rate;
  const double busy =
      products * vendor_multiply_add_cycles(problem.type, device) / rate + 3 * memory_cycles(problem, device);
  const double solving = k > 0 || traits.inverts ? substitution * batched * (k > 4 || count > 2 ? 2 : 1) : 0;
  return launches + steps * (column + solving) * std::cbrt(size_of(problem.type) / 4.0) +
         busy * count / device.multiprocessors;
}

// The same for its decompositions. They take a few matrices at a time, except for a long batch of Hermitian
// ones. Our own kernels are to win even for the shortest batch of a regime.
double cost_of_decomposition(const Problem& problem, const cuda::DeviceInfo& device) {
  const kernel::Traits& traits = problem.traits();
  const double m = problem.extents.m, n = problem.extents.n, words = size_of(problem.type) / 4.0;
  const double count = problem.regime == Regime::several ? 3 : typical_batch(problem, device);
  const bool is_batched = traits.rotations == 1;
  const double turns =
      std::max(1.0, is_batched ? 0.9 * std::min(count, 8.0) : count * (traits.bulges ? 0.45 : 0.65));
  const double column = traits.bulges ? 260000 : is_batched ? 17000 : 45000;
  const double busy = m * n * n * (is_batched ? 0.75 : 2) * words / device.multiprocessors;
  return n * column * std::pow(words, 0.2) * turns + busy * count;
}

}  // namespace

double cost_in_registers(const Problem& problem, const Choice& choice, const Layout& layout,
                         const cuda::DeviceInfo& device) {
  const kernel::Traits& traits = problem.traits();
  const double threads = choice.p * choice.q;
  Effort effort = traits.tile == kernel::none ? effort_in_slots(problem, choice, device)
                                              : effort_on_tile(problem, choice, traits.tile, true, device);
  if (traits.second_tile != kernel::none) {
    const Effort second = effort_on_tile(problem, choice, traits.second_tile, false, device);
    effort = {effort.issue + second.issue, effort.shared + second.shared, effort.waiting + second.waiting,
              effort.code + second.code};
  }
  const double copied = double(layout.shared_bytes) / choice.teams / threads / kernel::vector_bytes;
  effort.issue += 120 + 6 * copied;
  effort.shared += 8 * copied;

  const double warps = threads / warp;
  const double latency = 2500 + effort.waiting + 1.5 * effort.issue * std::max(1.0, warps / schedulers);
  // Long code misses the instruction cache, and past a point takes too long to compile.
  const double most_code = problem.extents.m <= kernel::largest_exact_extent ? 5000 : 9000;
  const double length =
      effort.code > most_code ? effort.code / 100 : 1 + 0.3 * std::pow(effort.code / 6000, 2);
  if (problem.regime == Regime::few) return length * latency * (1 + 0.02 * warps * choice.teams);
  const double blocks = 200.0 / choice.teams;  // the card starts only so many a cycle
  return length *
         combined({memory_cycles(problem, device), effort.issue * warps / schedulers, effort.shared * warps,
                   latency / (layout.resident_blocks * choice.teams), blocks});
}

double cost_in_memory(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device) {
  const Dims dims = problem.extents;
  const double columns = std::max(dims.k, problem.traits().posts_columns ? dims.n : 1);
  const double turns = std::ceil(double(dims.m) / choice.p) * (1 + std::ceil(columns / choice.q));
  const double latency = 4000 + std::max(problem.traits().passes, 1) * dims.n * (1500 + 150 * turns);
  const double resident = problem.regime == Regime::few ? 1 : 1024.0 / (choice.p * choice.q);
  return latency / std::sqrt(resident) + 4 * memory_cycles(problem, device);
}

double cost_of_vendor(const Problem& problem, const cuda::DeviceInfo& device) {
  if (is_spectral(problem.traits()) || is_pseudo_inverse(problem))
    return cost_of_decomposition(problem, device);
  if (!is_product(problem.traits())) return cost_of_solver(problem, device);
  // cuBLAS works in tiles of about 32 x 32, near the card's peak.
  const auto whole = [](int extent) { return double(kernel::round_up(extent, 32)); };
  const Dims dims = problem.extents;
  const double rate = size_of(problem.stored) == 2 ? 8 : problem.type == Type::float32 ? 0.7 : 0.85;
  const double products = whole(dims.m) * whole(dims.n) * whole(dims.k) / (warp * schedulers) / rate;
  const double cycles = combined({1.1 * memory_cycles(problem, device), 700,
                                  products * vendor_multiply_add_cycles(problem.type, device)});
  return problem.regime == Regime::few ? cycles + 8000 : cycles;
}

}  // namespace manymat::tuning
