// Gaussian elimination by panels, right-looking. Here the rows do move.
#pragma once

#include "manymat/algorithm/elimination.hpp"
#include "manymat/blocked/substitution.hpp"

namespace manymat::kernel::blocked {

// The slots that eliminate() fills, with the same meaning.
template <class S>
struct Pivoting {
  Matrix<S> pivots;
  Matrix<int> tags;

  MANYMAT_INLINE int row_of(int step) const { return unsigned(tags[step]) / warp_size; }
};

namespace detail {

// What a panel's interchanges come to: its pivot rows rise to the top, and only rows from the top go down.
struct Moves {
  int sources[warp_size], targets[warp_size];
};

template <class S>
MANYMAT_INLINE Moves& moves() {
  return *reinterpret_cast<Moves*>(Stage<S>::start());
}

// Leaves the rows where they are. Ends with a sync().
template <Panels Plan, int Warps, int Rows, class S>
MANYMAT_OUT_OF_LINE void eliminate_panel(Grid<S> a, int rows, int order, S* pivots, int* tags,
                                         Scratch<S> in_memory) {
  in_panel<Plan, Warps, Rows>(a, rows, order, in_memory, [&](auto& panel, const Scratch<S>& scratch) {
    RowOrder order_of_rows(panel, rows, scratch);
    eliminate<Elimination::lu, Method::board>(panel, order_of_rows, order, pivots, tags, scratch);
    if (panel.team.q != 0) return;
    panel.rows.each([&](int i) {
      if (order_of_rows.is_padding(i)) return;
      const int r = panel.rows.index(i), position = order_of_rows.position(i);
      if (position < order) moves<S>().sources[position] = r;
      if (r < order) moves<S>().targets[r] = position;
    });
  });
}

// Ends with a sync().
template <int Width, class S>
MANYMAT_OUT_OF_LINE void move_rows(Grid<S> a, int order, int columns) {
  const Moves& planned = moves<S>();
  order = from_first_lane(order);
  each_piece(1, columns, 1, warp_size, [&](int, int left) {
    // Past the end, the last column and the last row are moved again.
    const Grid<S> column = a.from(0, smaller(left + threadIdx.x % warp_size, columns - 1));
    S arriving[Width];
    each<Width>([&](int k) { arriving[k] = column.at(planned.sources[smaller(k, order - 1)], 0); });
    sync_warp();
    pipelined<S, 1, smaller(Width, 64 / sizeof(S))>(
        0, order, [&](int r) { return column.at(r, 0); },
        [&](int r, S leaving) {
          if (planned.targets[r] >= order) column.at(planned.targets[r], 0) = leaving;
        });
    sync_warp();
    each<Width>([&](int k) { column.at(smaller(k, order - 1), 0) = arriving[k]; });
  });
  sync_block();
}

}  // namespace detail

// With the steps `own` done in their own columns, does them in the columns from there to `end`.
template <class S>
MANYMAT_INLINE void eliminate_beside(Grid<S> a, int m, Range own, int end) {
  const Grid<S> beside = a.from(own.from, own.to);
  const int order = length(own), columns = end - own.to;
  if (columns == 0) return;
  solve<S>({a.from(own.from, own.from), Part::lower, Diagonal::unit}, beside, order, columns,
           round_up(order, Stage<S>::side));
  subtract_product(a.from(own.to, own.to), a.from(own.to, own.from), beside, m - own.to, columns, order);
}

// Does these steps in their own columns of slot 0, and interchanges the rows from column `first` on. Ends
// with a sync().
template <Panels Plan, class Frame, class S>
MANYMAT_INLINE void eliminate_span(Frame& frame, Range span, int first, Pivoting<S> found) {
  const Grid<S> a = grid(frame.template slot<0>());
  const int m = frame.dims.m;
  MANYMAT_UNROLL_BY(1)
  for (int done = span.from; done < span.to; done += Plan.width) {
    const int order = smaller(Plan.width, span.to - done);
    with_height<Plan>(m - done, [&](auto rows) {
      detail::eliminate_panel<Plan, Frame::Team::Q, rows.value>(
          a.from(done, done), m - done, order, &found.pivots[done], &found.tags[done], frame.scratch);
    });
    frame.team.share(order, [&](int k) { found.tags[done + k] += done * warp_size; });
    detail::move_rows<Plan.width>(a.from(done, first), order, frame.dims.n - first);
    eliminate_beside(a, m, {done, done + order}, span.to);
  }
}

// P A = L U in slot 0, which it loads. Ends with a sync().
template <Panels Plan, Elimination Kind = Elimination::lu, class Frame, class S>
MANYMAT_INLINE Grid<S> lu_by_panels(Frame& frame, Pivoting<S> found) {
  const Grid<S> a = finite_matrix(frame);
  const int steps = smaller(frame.dims.m, frame.dims.n);
  MANYMAT_UNROLL_BY(1)
  for (int done = 0; done < steps; done += Plan.span) {
    const Range span{done, smaller(done + Plan.span, steps)};
    eliminate_span<Plan>(frame, span, Kind == Elimination::pivots ? done : 0, found);
    eliminate_beside(a, frame.dims.m, span, frame.dims.n);
  }
  return a;
}

template <class Frame, class S>
MANYMAT_INLINE void require_pivots(Frame& frame, Pivoting<S> found) {
  require_nonzero<dynamic>(
      frame.team, found.pivots.columns, [&](int k) { return found.pivots[k]; }, frame.verdict);
}

}  // namespace manymat::kernel::blocked
