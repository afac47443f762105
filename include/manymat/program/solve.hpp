// Solves A x = b by LU factors that never leave the chip.
#pragma once

#include "manymat/algorithm/elimination.hpp"
#include "manymat/algorithm/substitution.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Solve {
  static constexpr Traits traits{.name = "solve",
                                 .second_tile = 1,
                                 .updates = 0.5,
                                 .posts_columns = true,
                                 .pivots = true,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true,
                                 .usual_k = k_is_one | k_is_n};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::full, none), sides_slot(dims, 1), vector_slot(dims.n, Element::scalar),
             vector_slot(dims.n, Element::index)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>();
    const auto pivots = frame.template slot<2>();
    const int n = frame.dims.n;
    require_finite(a, frame.verdict);
    PivotOrder<decltype(a)> order(a, n, frame.scratch);
    eliminate<Elimination::lu, Frame::method>(a, order, n, pivots, frame.template slot<3>(), frame.scratch);
    require_nonzero<decltype(pivots)::fixed_columns>(
        frame.team, n, [&](int k) { return pivots[k]; }, frame.verdict);
    store_in_order(a, order, frame.scratch);

    auto b = frame.template tile<1>();
    store_in_order(b, order, frame.scratch);
    auto permuted = frame.template tile<1>();
    spoil_columns_not_finite(permuted, frame.verdict);
    solve_with<Part::lower, false, true>(a.slot, permuted);
    solve_with<Part::upper, false>(a.slot, permuted);
    permuted.store();
  }
};

}  // namespace manymat::kernel::program
