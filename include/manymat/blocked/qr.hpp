// The program qr, by panels.
#pragma once

#include "manymat/blocked/householder.hpp"
#include "manymat/program/qr.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Qr, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const Grid<S> a = finite_matrix(frame);
    const Matrix<S> scalars = frame.template slot<2>();
    const int m = frame.dims.m, n = frame.dims.n, k = frame.dims.k, steps = smaller(m, n);
    reflect_by_panels<Direction::forward, Plan>(frame, scalars, steps, n);
    auto whole = along_rows(frame, frame.template slot<0>());
    store_triangle(whole, steps, scalars, frame.template slot<1>());
    sync_block();
    if (k == 0) return;

    // Q grows from the bottom right corner, out of the identity.
    frame.team.share(m, k, [&](int r, int c) {
      if (r < c || c >= steps) a.at(r, c) = S(r == c ? 1 : 0);
    });
    sync_block();
    reflect_by_panels<Direction::backward, Plan>(frame, scalars, steps, k);
  }
};

}  // namespace manymat::kernel::blocked
