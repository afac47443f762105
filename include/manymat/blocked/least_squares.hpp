// What both least-squares programs do by panels. A matrix of doubtful rank goes on to an SVD without them.
#pragma once

#include "manymat/algorithm/least_squares.hpp"
#include "manymat/blocked/householder.hpp"

namespace manymat::kernel::blocked {

// As normalise() on slot 0's first rows, but with a warp along each.
template <class Frame, class S = typename Frame::Scalar>
MANYMAT_INLINE int normalise_rows(Frame& frame, int rows) {
  return normalise(frame.team, strided(frame.template slot<0>()).transposed(), frame.dims.n, rows,
                   reinterpret_cast<RealOf<S>*>(frame.scratch.column_boards), frame.verdict);
}

// As LeastSquares::solve(). The result is in its slot `inverse`, beside T⁻¹.
template <class Frame, class S>
MANYMAT_INLINE Grid<S> solve_in_least_squares(Frame& frame, Triangle<S> t, Grid<S> c, int span) {
  const auto [m, n, k] = frame.dims;
  const Grid<S> x = grid(frame.template slot<LeastSquares::inverse>());
  set_identity(x, n);
  copy(c, x.from(0, n), n, k);
  sync_block();
  solve(t, x, n, n + k, span);
  LeastSquares::settle_rank(frame, Strided<S>{t.entries.data, t.entries.down, t.entries.across},
                            Strided<S>{c.data, c.down, c.across});
  return x.from(0, n);
}

}  // namespace manymat::kernel::blocked
