// (L Lᴴ)⁻¹ from L.
#pragma once

#include "manymat/algorithm/cholesky_inverse.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct CholeskyInverse {
  static constexpr Traits traits{.name = "cholesky_inverse",
                                 .density = 0.5,
                                 .updates = 1.0 / 3,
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
    require_finite<Part::lower>(a, frame.verdict);
    invert_from_cholesky(a, frame.scratch, frame.verdict);
    a.store_hermitian();
  }
};

}  // namespace manymat::kernel::program
