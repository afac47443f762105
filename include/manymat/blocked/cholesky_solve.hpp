// The program cholesky_solve, by panels.
#pragma once

#include "manymat/blocked/sides.hpp"
#include "manymat/program/cholesky_solve.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::CholeskySolve, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    const Grid<S> l = given_factor(frame);
    Sides sides(frame);
    sides.solve_with_cholesky(l, Plan.span);
    check_factor(frame, Triangle<S>{l, Part::lower}, sides.is_solution_finite);
    sides.finish();
  }
};

}  // namespace manymat::kernel::blocked
