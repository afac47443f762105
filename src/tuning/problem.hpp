// What a GPU kernel is chosen for: a job, less everything that is a run-time argument.
#pragma once

#include <algorithm>

#include "cuda/device.hpp"
#include "job/job.hpp"
#include "tuning/table.hpp"

namespace manymat::tuning {

constexpr bool is_spectral(const kernel::Traits& traits) { return traits.rotations > 0 || traits.bulges; }

// Whether cuSOLVER's route is worth a thought, and so has regimes of its own.
constexpr bool suits_solver(const kernel::Traits& traits, Dims dims) {
  return traits.has_vendor_routine && dims.n > 64 && !is_product(traits);
}

// With less than a thread's worth of rows for each core, or with half the multiprocessors idle, a matrix's
// latency counts and not its cost.
inline double least_full_batch(int n, const cuda::DeviceInfo& device) {
  return device.multiprocessors * std::max(128.0 / std::max(n, 8), 0.51);
}

// All longer sides share this bucket, so it has no kernel in registers.
inline constexpr int largest_bucket = 4096;

struct Problem {
  const ProgramInfo* program = nullptr;
  Type type = Type::float32;
  Type stored = Type::float32;  // differs only for 16-bit products, where tensor cores change the choice
  int variant = 0;
  Dims extents;
  Regime regime = Regime::full;

  const kernel::Traits& traits() const { return program->traits; }
  kernel::Slots slots() const { return program->slots(extents, variant); }
  int element_bytes(const kernel::Slot& slot) const { return size_of(type_of(slot.element, type)); }
};

// Few large ones prove their rank, so it mostly costs an SVD.
inline bool is_pseudo_inverse(const Problem& problem) {
  return problem.traits().condenses && problem.traits().sums_columns && problem.variant != 0;
}

// Rounds the extents up to buckets, so that a program with many shapes does not compile for ever.
Problem problem_of(const Job& job, const cuda::DeviceInfo& device);

}  // namespace manymat::tuning
