// The program solve_triangular, by panels.
#pragma once

#include "manymat/blocked/sides.hpp"
#include "manymat/program/solve_triangular.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::SolveTriangular, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    const Triangle<S> t{given_factor(frame), program::SolveTriangular::part(frame.variant),
                        frame.options.flag ? Diagonal::unit : Diagonal::stored};
    Sides sides(frame);
    sides.solve_with(t, Plan.span);
    check_factor(frame, t, sides.is_solution_finite);
    sides.finish();
  }
};

}  // namespace manymat::kernel::blocked
