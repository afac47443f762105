// How finely work is cut up.
#pragma once

#include <algorithm>

#include "job/job.hpp"

namespace manymat::cpu {

// The most independent columns, or rows, that one lane takes.
inline constexpr int lane_piece = 32;
// The same for a product by rows, which is cut only so that threads can share it.
inline constexpr int row_piece = 1024;

// About how many entries take this long, as a multiple of `step`.
inline Long entries_in(double nanoseconds, const Job& job, int step) {
  const Dims dims = job.work.dims;
  const kernel::Traits& traits = job.program->traits;
  const double entries = double(dims.m) * std::max(dims.n, dims.k) * size_of(job.type) / 4;
  const double nanoseconds_each =
      2 + entries * (0.3 + 0.05 * traits.updates * traits.passes * std::min(dims.m, dims.n));
  return step * (1 + Long(nanoseconds / (nanoseconds_each * step)));
}

// How many entries are worth waking a thread for.
inline Long grain_of(const Job& job, int step = 1) { return entries_in(40000, job, step); }

}  // namespace manymat::cpu
