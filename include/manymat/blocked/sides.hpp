// What the solvers do with their right-hand sides and with a triangle that the user gave.
#pragma once

#include "manymat/blocked/substitution.hpp"

namespace manymat::kernel::blocked {

// Slot 1. Its loader notes the columns that are not finite, and finish() makes them all NaN.
template <class Frame, class S = typename Frame::Scalar>
struct Sides {
  Frame& frame;
  Grid<S> b;
  int n, columns;
  Loader<S> loader;

  MANYMAT_INLINE explicit Sides(Frame& whole)
      : frame(whole),
        b(grid(frame.template slot<1>())),
        n(frame.dims.n),
        columns(frame.dims.k),
        loader(frame.template loader<1>()) {
    loader.reading.spoilt_columns = reinterpret_cast<int*>(frame.spare);
    frame.team.share(columns, [&](int c) { loader.reading.spoilt_columns[c] = 0; });
    sync_block();
  }

  // Ends with a sync().
  MANYMAT_INLINE void load() {
    loader.load({0, n}, {0, columns});
    sync_block();
  }

  // L Lᴴ x = b
  MANYMAT_INLINE bool solve_with_cholesky(Grid<S> factor, int span) {
    const Triangle<S> l{factor, Part::lower};
    solve(l, b, n, columns, span, &loader);
    return solve(l.adjoint(), b, n, columns, span);
  }

  MANYMAT_INLINE void finish() {
    if (!any_in_block(!loader.finite)) return;
    frame.verdict.spoilt_column = true;
    frame.team.share(n, columns, [&](int r, int c) {
      if (loader.reading.spoilt_columns[c] != 0) b.at(r, c) = all_nan<S>();
    });
  }
};

// Slot 0, which stays where it is if it can. Ends with a sync().
template <class Frame>
MANYMAT_INLINE auto given_factor(Frame& frame) {
  frame.template load<0>();
  sync_block();
  return frame.template view<0>();
}

// A finite solution vouches for all but the diagonal, which saves a pass over the factor.
template <class Frame, class S>
MANYMAT_INLINE void check_factor(Frame& frame, Triangle<S> t, bool solution_is_finite) {
  const int n = frame.dims.n;
  if (t.diagonal == Diagonal::stored)
    frame.team.share(n, [&](int k) {
      frame.verdict.finite &= is_finite(t.entries(k, k));
      frame.verdict.fail_if(is_zero(t.entries(k, k)), k + 1);
    });
  if (!solution_is_finite)
    frame.team.share(n, n, [&](int r, int c) {
      if (r != c && is_in(t.part, r, c)) frame.verdict.finite &= is_finite(t.entries(r, c));
    });
}

}  // namespace manymat::kernel::blocked
