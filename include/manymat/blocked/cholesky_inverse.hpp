// The program cholesky_inverse, by panels.
#pragma once

#include "manymat/blocked/cholesky_panels.hpp"
#include "manymat/program/cholesky_inverse.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::CholeskyInverse, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const Grid<S> l = finite_matrix(frame);
    require_nonzero<dynamic>(
        frame.team, frame.dims.n, [&](int k) { return l(k, k); }, frame.verdict);
    invert_by_panels(l, frame.dims.n, Plan.span, frame.spare);
  }
};

}  // namespace manymat::kernel::blocked
