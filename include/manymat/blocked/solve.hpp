// The program solve, by panels.
#pragma once

#include "manymat/blocked/elimination.hpp"
#include "manymat/blocked/permutation.hpp"
#include "manymat/blocked/sides.hpp"
#include "manymat/program/solve.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Solve, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    const Pivoting<S> found{frame.template slot<2>(), frame.template slot<3>()};
    const Grid<S> lu = lu_by_panels<Plan>(frame, found);
    require_pivots(frame, found);
    Sides sides(frame);
    sides.load();
    interchange_columns<Plan>(frame, sides.b.transposed(), sides.columns, sides.n,
                              [&](const auto& interchange) {
                                for (int k = 0; k < sides.n; ++k) interchange(k, found.row_of(k));
                              });
    sides.solve_with({lu, Part::lower, Diagonal::unit}, Plan.span);
    sides.solve_with({lu, Part::upper}, Plan.span);
    sides.finish();
  }
};

}  // namespace manymat::kernel::blocked
