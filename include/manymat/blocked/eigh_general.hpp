// The program eigh_general, by panels.
#pragma once

#include "manymat/blocked/cholesky_panels.hpp"
#include "manymat/blocked/hermitian.hpp"
#include "manymat/program/eigh_general.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::EighGeneral, Plan> {
  static constexpr int metric = program::EighGeneral::metric;

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    if (frame.dims.n == 0) return;
    frame.template load<0>();
    frame.template load<metric>();
    sync_block();
    program::EighGeneral::run_with<Form>(frame);
  }

  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void factorise(Frame& frame) {
    const Grid<S> b = grid(frame.template slot<metric>());
    cholesky_in<false>(b, frame.dims.n, Loader<S>{.to = b}, Plan.span, frame.verdict);
  }

  template <bool Adjoint, class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void divide(Frame& frame) {
    const Triangle<S> l{grid(frame.template slot<metric>()), Part::lower};
    solve(Adjoint ? l.adjoint() : l, grid(frame.template slot<0>()), frame.dims.n, frame.dims.n, Plan.span);
  }

  template <class Frame>
  static MANYMAT_INLINE void solve_reduced(Frame& frame, int exponent) {
    solve_hermitian_by_panels<Plan>(frame, exponent);
  }
};

}  // namespace manymat::kernel::blocked
