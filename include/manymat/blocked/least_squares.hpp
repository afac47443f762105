// What both least-squares programs do by panels.
#pragma once

#include "manymat/algorithm/least_squares.hpp"
#include "manymat/blocked/divide_and_conquer.hpp"

namespace manymat::kernel::blocked {

// √Σσ⁴, from Aᴴ A. It exceeds the largest σ² by at most √n, where Σσ² may by n: too much to prove even the
// identity's rank in float32 at n = 2048. Ends with a sync().
template <class S>
MANYMAT_INLINE RealOf<S> root_of_fourth_powers(Grid<S> a, int n, Grid<S> gram) {
  fill_zero(gram, n, n);
  sync_block();
  subtract_product(gram, a.adjoint(), a, n, n, n);
  return square_root(sum_of_squares(gram, n, n));
}

// y = conj(W) Σ⁺ Uᴴ c, where T = U Σ Wᵀ. Destroys T, and returns its rank. `w` and `between` are scratch.
// Ends with a sync().
template <class S, Panels Plan>
MANYMAT_OUT_OF_LINE int solve_by_svd(Room<S, Plan> room, Grid<S> t, Grid<S> c, int columns,
                                     RealOf<S> tolerance, Grid<S> w, Grid<S> between, Grid<S> y) {
  const int n = room.dims.n;
  Verdict<S> verdict;
  decompose(room, t, n, w, verdict);
  const Rank<RealOf<S>> kept(room.band(0), n, tolerance);
  fill_zero(between, n, columns);
  fill_zero(y, n, columns);
  sync_block();
  subtract_product(between, t.adjoint(), c, n, columns, n);
  assign(between, n, columns, [&](int r, int j) { return between.at(r, j) * kept.inverse(room.band(0)[r]); });
  sync_block();
  subtract_product(y, w.adjoint().transposed(), between, n, columns, n);
  return verdict.is_remarkable() ? not_converged : kept.count;
}

// As LeastSquares::solve(). The result is in its slot `inverse`, beside T⁻¹.
template <Panels Plan, class Frame, class S>
MANYMAT_INLINE Grid<S> solve_in_least_squares(Frame& frame, Triangle<S> t, Grid<S> c) {
  const int n = frame.dims.n, k = frame.dims.k, span = Plan.span;
  const Grid<S> x = grid(frame.template slot<LeastSquares::inverse>());
  set_identity(x, n);
  copy(c, x.from(0, n), n, k);
  sync_block();
  solve(t, x, n, n + k, span);
  const Grid<S> stored = t.entries.is_turned() ? t.entries.transposed() : t.entries;
  const Room<S, Plan> room(frame, {n, n, 0});
  // First from the squares of both factors, and then from the fourth powers of one after the other.
  const auto try_bounds = [&](const auto& proves) {
    RealOf<S> of_t = sum_of_squares(stored, n, n), of_inverse = sum_of_squares(x, n, n);
    MANYMAT_UNROLL_BY(1)
    for (int turn = 0;; ++turn) {
      const bool is_proved = from_first_lane(proves(of_t * of_inverse)) != 0;
      if (is_proved || turn == 2) return is_proved;
      const RealOf<S> sharper = root_of_fourth_powers(turn == 0 ? stored : x, n, room.reflections());
      of_t = turn == 0 ? sharper : of_t, of_inverse = turn == 0 ? of_inverse : sharper;
    }
  };
  LeastSquares::settle_rank(frame, try_bounds, [&](RealOf<S> tolerance, bool /*is_doubtful*/) {
    const int rank = solve_by_svd(room, t.entries, c, k, tolerance, x,
                                  grid(frame.template slot<LeastSquares::solution>()), x.from(0, n));
    frame.verdict.fail_if(rank < 0, not_converged);
    return rank;
  });
  return x.from(0, n);
}

}  // namespace manymat::kernel::blocked
