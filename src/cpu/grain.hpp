// How finely work is cut up.
#pragma once

#include <algorithm>

#include "job/job.hpp"

namespace manymat::cpu {

// The most independent columns, or rows, that one lane takes.
inline constexpr int lane_piece = 32;

// How many entries are worth waking a thread for, as a multiple of `step`.
inline Long grain_of(const Job& job, int step = 1) {
  constexpr double grain_nanoseconds = 40000;
  const Dims dims = job.work.dims;
  const kernel::Traits& traits = job.program->traits;
  const double entries = double(dims.m) * std::max(dims.n, dims.k) * size_of(job.type) / 4;
  const double nanoseconds_each =
      2 + entries * (0.3 + 0.05 * traits.updates * traits.passes * std::min(dims.m, dims.n));
  return step * (1 + Long(grain_nanoseconds / (nanoseconds_each * step)));
}

}  // namespace manymat::cpu
