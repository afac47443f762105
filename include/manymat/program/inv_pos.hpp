// The inverse of a positive definite matrix, from its lower triangle.
#pragma once

#include "manymat/algorithm/cholesky.hpp"
#include "manymat/algorithm/cholesky_inverse.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct InvPos {
  static constexpr Traits traits{.name = "inv_pos",
                                 .density = 0.5,
                                 .updates = 0.25,
                                 .passes = 2,
                                 .posts_columns = true,
                                 .posts_publicly = true,
                                 .has_blocked_form = true,
                                 .inverts = true,
                                 .has_vendor_routine = true};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::lower, 0)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>(Part::lower);
    cholesky(a, frame.scratch, frame.verdict);
    invert_from_cholesky(a, frame.scratch, frame.verdict);
    a.store_hermitian();
  }
};

}  // namespace manymat::kernel::program
