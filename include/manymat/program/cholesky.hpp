// The Cholesky factor of a lower triangle.
#pragma once

#include "manymat/algorithm/cholesky.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Cholesky {
  static constexpr Traits traits{.name = "cholesky",
                                 .density = 0.5,
                                 .updates = 1.0 / 6,
                                 .posts_columns = true,
                                 .posts_publicly = true,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::lower, 0)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>(Part::lower);
    cholesky(a, frame.scratch, frame.verdict);
    a.store(Part::lower);
  }
};

}  // namespace manymat::kernel::program
