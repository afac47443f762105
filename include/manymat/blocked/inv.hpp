// The program inv, by Gauss-Jordan elimination in panels.
#pragma once

#include "manymat/blocked/elimination.hpp"
#include "manymat/blocked/permutation.hpp"
#include "manymat/program/inv.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Inv, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    const Pivoting<S> found{frame.template slot<1>(), frame.template slot<2>()};
    const Grid<S> a = finite_matrix(frame);
    const int n = frame.dims.n;
    MANYMAT_UNROLL_BY(1)
    for (int done = 0; done < n; done += Plan.span) {
      const Range span{done, smaller(done + Plan.span, n)};
      eliminate_span<Plan>(frame, span, 0, found);
      sweep(a, n, span, frame.spare);
    }
    require_pivots(frame, found);
    // A⁻¹ = (P A)⁻¹ P
    interchange_columns<Plan>(frame, a, n, n, [&](const auto& interchange) {
      for (int k = n - 1; k >= 0; --k) interchange(k, found.row_of(k));
    });
  }

 private:
  // With the pivots' square as L U, and M the rest of the span times U⁻¹: the pivots' rows R become
  // U⁻¹ L⁻¹ R, and the others lose M L⁻¹ R. The span itself takes the place of the identity's columns.
  template <class S>
  static MANYMAT_INLINE void sweep(Grid<S> a, int n, Range own, S* spare) {
    constexpr int span = Plan.span;
    const int order = length(own);
    const Grid<S> lu{spare, span, 1}, minus_l = lu.from(span, 0);
    const Grid<S> panel = a.from(0, own.from), pivot_rows = a.from(own.from, 0),
                  corner = panel.from(own.from, 0);
    map_entries(order, order, corner, [&](int r, int c, S value) {
      lu.at(r, c) = value;
      minus_l.at(r, c) = r == c ? S(-1) : -value;
      corner.at(r, c) = S(r == c ? 1 : 0);
    });
    sync_block();

    // Below the square, M is the multipliers already.
    solve<S>({lu.transposed(), Part::lower}, panel.transposed(), order, own.from, span);
    solve<S>({lu, Part::lower, Diagonal::unit}, pivot_rows, order, n, span);
    const auto others = [&](int side) { return side == 0 ? Range{0, own.from} : Range{own.to, n}; };
    MANYMAT_UNROLL_BY(1)
    for (int quarter = 0; quarter < 4; ++quarter) {
      const Range rows = others(quarter / 2), columns = others(quarter % 2);
      subtract_product(a.from(rows.from, columns.from), panel.from(rows.from, 0),
                       pivot_rows.from(0, columns.from), length(rows), length(columns), order);
      if (quarter % 2 == 1)
        solve<S>({minus_l.transposed(), Part::upper}, panel.from(rows.from, 0).transposed(), order,
                 length(rows), span);
    }
    solve<S>({lu, Part::upper}, pivot_rows, order, n, span);
  }
};

}  // namespace manymat::kernel::blocked
