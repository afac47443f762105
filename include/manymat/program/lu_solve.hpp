// Solves A x = b, or with the variant Aᴴ x = b, from A's LU factors and interchanges.
#pragma once

#include "manymat/algorithm/substitution.hpp"
#include "manymat/kernel/program.hpp"
#include "manymat/kernel/row_order.hpp"

namespace manymat::kernel::program {

struct LuSolve {
  static constexpr Traits traits{.name = "lu_solve",
                                 .tile = 1,
                                 .updates = 0.5,
                                 .passes = 2,
                                 .reorders_rows = true,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true,
                                 .usual_k = k_is_one};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {
        {square_slot(dims.n, Part::full, none, true), sides_slot(dims, 2), {1, dims.n, Element::index, 1}}};
  }

  // P is the interchanges in turn, and Pᵀ the same backwards.
  template <class Frame, class F>
  static MANYMAT_INLINE void each_interchange(Frame& frame, const F& f) {
    using Index = IndexOf<typename Frame::Scalar>;
    const auto interchanges = frame.template slot<2>();
    const int n = frame.dims.n;
    for (int turn = 0; turn < n; ++turn) {
      const int k = frame.variant != 0 ? n - 1 - turn : turn;
      const auto is_valid = (interchanges[k] >= Index(0)) & (interchanges[k] < Index(n));
      frame.verdict.fail_if(!is_valid, out_of_domain);
      f(k, select(is_valid, interchanges[k], Index(k)));
    }
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    const auto lu = frame.template slot<0>();
    const bool adjoint = frame.variant != 0;
    check_triangle(frame.team, lu, Part::full, false, frame.verdict);
    auto b = frame.template tile<1>();
    spoil_columns_not_finite(b, frame.verdict);

    RowOrder order(b, frame.dims.n, frame.scratch);
    each_interchange(frame, [&](int k, auto other) { order.interchange(k, other); });

    if (adjoint) {
      solve_with<Part::upper, true>(lu, b);
      solve_with<Part::lower, true, true>(lu, b);
    }
    store_in_order(b, order, frame.scratch);
    if (adjoint) return;
    auto permuted = frame.template tile<1>();
    solve_with<Part::lower, false, true>(lu, permuted);
    solve_with<Part::upper, false>(lu, permuted);
    permuted.store();
  }
};

}  // namespace manymat::kernel::program
