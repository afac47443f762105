// The program lstsq, by panels. A matrix of doubtful rank still goes on to an SVD without them.
#pragma once

#include "manymat/blocked/householder.hpp"
#include "manymat/program/lstsq.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Lstsq, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    using Core = LeastSquares;
    const int m = frame.dims.m, n = frame.dims.n, columns = n + frame.dims.k;
    const Matrix<S> joined = frame.template slot<0>(), scalars = frame.template slot<Core::scalars>();
    const Strided<S> r = strided(joined), c = r.from(0, n);
    frame.template load<0>();
    frame.template load<1>();
    sync_block();
    // Transposed, so that a warp goes along a row.
    const int exponent = normalise(frame.team, r.transposed(), n, m,
                                   reinterpret_cast<RealOf<S>*>(frame.scratch.column_boards), frame.verdict);
    Core::scale_sides(frame, m, c);
    reflect_by_panels<Direction::forward, Plan>(frame, scalars, n, columns);
    auto whole = along_rows(frame, joined);
    store_triangle(whole, n, scalars, Matrix<S>{joined.data, n, columns, joined.pitch});
    sync_block();
    const Grid<S> x = grid(frame.template slot<Core::inverse>());
    set_identity(x, n);
    copy(grid(joined).from(0, n), x.from(0, n), n, frame.dims.k);
    sync_block();
    solve<S>({grid(joined), Part::upper}, x, n, columns, Plan.span);
    Core::store(frame, n, exponent, Core::settle_rank(frame, r, c));
  }
};

}  // namespace manymat::kernel::blocked
