// The program solve_pos, by panels.
#pragma once

#include "manymat/blocked/cholesky_panels.hpp"
#include "manymat/blocked/sides.hpp"
#include "manymat/program/solve_pos.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::SolvePos, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    const Grid<S> l = cholesky_by_panels<false>(frame, Plan.span);
    Sides sides(frame);
    sides.solve_with_cholesky(l, Plan.span);
    sides.finish();
  }
};

}  // namespace manymat::kernel::blocked
