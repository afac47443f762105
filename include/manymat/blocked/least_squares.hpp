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

// Σσ² of a matrix with packed rows. Ends with a sync().
template <class Frame, class S>
MANYMAT_INLINE RealOf<S> sum_of_squares(Frame& frame, Grid<S> a, int rows, int columns) {
  return reduce(
      frame.team, columns, rows, reinterpret_cast<RealOf<S>*>(frame.scratch.column_boards),
      [&](int c, int r) { return squared_modulus(a.at(r, c)); }, Sum{});
}

// √Σσ⁴, from Aᴴ A. It exceeds the largest σ² by at most √n, where Σσ² may by n: too much to prove even the
// identity's rank in float32 at n = 2048. Ends with a sync().
template <class Frame, class S>
MANYMAT_INLINE RealOf<S> root_of_fourth_powers(Frame& frame, Grid<S> a, int span) {
  const int n = frame.dims.n;
  const Grid<S> rows{frame.spare, round_up(n, patch_side<S>), 1};
  RealOf<S> total = 0;
  MANYMAT_UNROLL_BY(1)
  for (int top = 0; top < n; top += span) {
    const int count = smaller(span, n - top);
    fill_zero(rows, count, n);
    sync_block();
    subtract_product(rows, a.adjoint().from(top, 0), a, count, n, n);
    total += sum_of_squares(frame, rows, count, n);
  }
  return square_root(total);
}

// As LeastSquares::solve(). The result is in its slot `inverse`, beside T⁻¹.
template <class Frame, class S>
MANYMAT_INLINE Grid<S> solve_in_least_squares(Frame& frame, Triangle<S> t, Grid<S> c, int span) {
  const int n = frame.dims.n, k = frame.dims.k;
  const Grid<S> x = grid(frame.template slot<LeastSquares::inverse>());
  set_identity(x, n);
  copy(c, x.from(0, n), n, k);
  sync_block();
  solve(t, x, n, n + k, span);
  const Grid<S> stored = t.entries.is_turned() ? t.entries.transposed() : t.entries;
  const auto try_bounds = [&](const auto& proves) {
    bool is_proved = false;
    MANYMAT_UNROLL_BY(1)
    for (int turn = 0; turn < 2 && !is_proved; ++turn) {
      RealOf<S> bound = 1;
      MANYMAT_UNROLL_BY(1)
      for (int factor = 0; factor < 2; ++factor) {
        const Grid<S> a = factor == 0 ? stored : x;
        bound *= turn == 0 ? sum_of_squares(frame, a, n, n) : root_of_fourth_powers(frame, a, span);
      }
      is_proved = from_first_lane(proves(bound)) != 0;
    }
    return is_proved;
  };
  const auto lines = [](Grid<S> a) { return Strided<S>{a.data, a.down, a.across}; };
  LeastSquares::settle_rank(frame, lines(t.entries), lines(c), try_bounds);
  return x.from(0, n);
}

}  // namespace manymat::kernel::blocked
