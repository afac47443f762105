// The program least_norm, by panels.
#pragma once

#include "manymat/blocked/least_squares.hpp"
#include "manymat/program/least_norm.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::LeastNorm, Plan> {
  using Core = LeastSquares;

  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const auto [m, n, k] = frame.dims;
    const Matrix<S> b = frame.template slot<1>(), scalars = frame.template slot<Core::scalars>();
    const Matrix<S> r = frame.template slot<program::LeastNorm::triangle>();
    frame.template load<0>();
    frame.template load<1>();
    if (frame.variant != 0) set_identity(grid(b), n);
    sync_block();
    const int exponent = normalise_rows(frame, m);
    Core::scale_sides(frame, n, strided(b));
    qr_by_panels<Plan>(frame, scalars, n, n, r);
    form_q_by_panels<Plan>(frame, scalars, n, n);
    const Grid<S> y =
        solve_in_least_squares<Plan, Frame, S>(frame, {grid(r).transposed(), Part::lower}, grid(b));

    // x = conj(Q) y
    const Grid<S> x = grid(frame.template slot<Core::solution>());
    fill_zero(x, m, k);
    sync_block();
    subtract_product(x, grid(frame.template slot<0>()).adjoint().transposed(), y, m, k, n);
    Core::store(frame, m, exponent, [&](int row, int j) { return S(0) - x(row, j); });
  }
};

}  // namespace manymat::kernel::blocked
