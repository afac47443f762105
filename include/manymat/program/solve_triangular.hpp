// Solves T x = b. The variant says that T is upper, and the flag that its diagonal is taken as ones.
#pragma once

#include "manymat/algorithm/substitution.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct SolveTriangular {
  static constexpr Traits traits{.name = "solve_triangular",
                                 .tile = 1,
                                 .updates = 0.5,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true,
                                 .usual_k = k_is_one | k_is_n};

  static MANYMAT_ANYWHERE Part part(int upper) { return upper != 0 ? Part::upper : Part::lower; }

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int variant) {
    return {{square_slot(dims.n, part(variant), none, true), sides_slot(dims, 1)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    const auto t = frame.template slot<0>();
    const bool unit = frame.options.flag;
    check_triangle(frame.team, t, part(frame.variant), unit, frame.verdict);
    auto b = frame.template tile<1>();
    spoil_columns_not_finite(b, frame.verdict);
    if (part(frame.variant) == Part::upper)
      solve_with<Part::upper, false>(t, b, unit);
    else
      solve_with<Part::lower, false>(t, b, unit);
    b.store();
  }
};

}  // namespace manymat::kernel::program
