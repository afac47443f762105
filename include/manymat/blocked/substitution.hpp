// Triangular solves by panels. An upper triangle is a lower one seen from its last entry.
#pragma once

#include "manymat/blocked/narrow_solve.hpp"
#include "manymat/blocked/product.hpp"

namespace manymat::kernel::blocked {

// X = T⁻¹ B, where B may lie in X's place. Says whether X is finite, which it is not if an entry of B, or off
// T's diagonal, is not. Ends with a sync().
template <class S>
MANYMAT_INLINE bool solve(Triangle<S> t, Grid<S> x, int n, int columns, int span, Grid<S> b) {
  constexpr int side = Stage<S>::side;
  const bool is_lower = t.part == Part::lower;
  // Looking left writes each entry least often, but gives work to few warps if B is narrow or blocks help.
  const bool looks_left = columns > piece_columns<S> && !is_helped();
  const int whole = round_up(n, span);
  const auto rows = [&](int from, int to) {
    return is_lower ? Range{smaller(from, n), smaller(to, n)}
                    : Range{smaller(whole - to, n), smaller(whole - from, n)};
  };
  bool finite = true;
  MANYMAT_UNROLL_BY(1)
  for (int done = 0, outer = 0; done < whole && columns > 0; done += side) {
    if (done == outer + span) outer = done;
    const Range own = rows(done, done + side);
    const Range targets = done != outer ? own : rows(done, looks_left ? done + span : whole);
    const Range sources = rows(done != outer ? outer : looks_left ? 0 : larger(done - span, 0), done);
    const Grid<S> given = done == (looks_left ? outer : 0) ? b : x;
    subtract_product<S>({x.from(targets.from, 0), given.from(targets.from, 0),
                         t.entries.from(targets.from, sources.from), x.from(sources.from, 0), length(targets),
                         columns, length(sources)});
    const int order = length(own);
    if (order == 0) continue;
    const Grid<S> corner = t.entries.from(own.from, own.from), sides = x.from(own.from, 0);
    stage_triangle(is_lower ? corner : corner.reversed(order), t.diagonal, order);
    finite &= solve_with_staged(is_lower ? sides : sides.upside_down(order), order, columns);
  }
  return finite;
}

template <class S>
MANYMAT_INLINE void solve(Triangle<S> t, Grid<S> b, int n, int columns, int span) {
  solve(t, b, n, columns, span, b);
}

}  // namespace manymat::kernel::blocked
