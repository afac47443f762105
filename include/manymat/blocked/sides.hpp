// What the solvers do with their right-hand sides and with a triangle that the user gave.
#pragma once

#include "manymat/blocked/substitution.hpp"

namespace manymat::kernel::blocked {

// Slot 1. finish() makes the columns that were not finite all NaN.
template <class Frame, class S = typename Frame::Scalar>
struct Sides {
  Frame& frame;
  Grid<S> b;
  int n, columns;
  Loader<S> loader;
  bool is_loaded = false, is_solution_finite = true;

  MANYMAT_INLINE explicit Sides(Frame& whole)
      : frame(whole),
        b(grid(frame.template slot<1>())),
        n(frame.dims.n),
        columns(frame.dims.k),
        loader(frame.template loader<1>()) {
    if (from_first_lane(columns <= most_narrow_columns || !loader.is_direct()) != 0) load();
  }

  // Ends with a sync().
  MANYMAT_INLINE void load() {
    if (is_loaded) return;
    is_loaded = true;
    loader.load({0, n}, {0, columns});
    loader.finite = from_first_lane(any_in_block(!loader.finite)) == 0;
    if (!loader.finite) find_spoilt_columns(b);
  }

  MANYMAT_INLINE void solve_with(Triangle<S> t, int span) {
    const bool is_lower = t.part == Part::lower;
    is_solution_finite =
        columns <= most_narrow_columns
            ? solve_narrow(is_lower ? t.entries : t.entries.reversed(n), t.diagonal,
                           is_lower ? b : b.upside_down(n), n, columns)
            : solve(t, b, n, columns, span, is_loaded ? b : loader.fetch({0, n}, {0, columns}));
    is_solution_finite = from_first_lane(is_solution_finite) != 0;
    if (!is_loaded && !is_solution_finite) find_spoilt_columns(loader.fetch({0, n}, {0, columns}));
    is_loaded = true;
  }

  // L Lᴴ x = b
  MANYMAT_INLINE void solve_with_cholesky(Grid<S> factor, int span) {
    const Triangle<S> l{factor, Part::lower};
    MANYMAT_UNROLL_BY(1)
    for (int pass = 0; pass < 2; ++pass) solve_with(pass == 0 ? l : l.adjoint(), span);
  }

  MANYMAT_INLINE void finish() {
    if (loader.finite) return;
    frame.team.share(n, columns, [&](int r, int c) {
      if (is_spoilt(c) != 0) b.at(r, c) = all_nan<S>();
    });
  }

 private:
  MANYMAT_INLINE int& is_spoilt(int c) const { return reinterpret_cast<int*>(frame.spare)[c]; }

  // Ends with a sync().
  MANYMAT_INLINE void find_spoilt_columns(Grid<S> given) {
    loader.finite = false;
    frame.team.share(columns, [&](int c) {
      FiniteCheck<S> check;
      each_in_line(0, n, [&](int r) { check.add(given.at(r, c)); });
      is_spoilt(c) = check.passed() ? 0 : 1;
      frame.verdict.spoilt_column |= is_spoilt(c) != 0;
    });
    sync_block();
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
