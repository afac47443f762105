// Solves L Lᴴ x = b.
#pragma once

#include "manymat/algorithm/substitution.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct CholeskySolve {
  static constexpr Traits traits{.name = "cholesky_solve",
                                 .tile = 1,
                                 .updates = 0.5,
                                 .passes = 2,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true,
                                 .usual_k = k_is_one | k_is_n};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::lower, none, true), sides_slot(dims, 1)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    const auto factor = frame.template slot<0>();
    check_triangle(frame.team, factor, Part::lower, false, frame.verdict);
    auto b = frame.template tile<1>();
    spoil_columns_not_finite(b, frame.verdict);
    solve_with<Part::lower, false>(factor, b);
    solve_with<Part::lower, true>(factor, b);
    b.store();
  }
};

}  // namespace manymat::kernel::program
