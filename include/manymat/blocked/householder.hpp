// A = Q R by panels, in slot 0. A panel is reflected by itself, and the reflections then act together.
#pragma once

#include "manymat/algorithm/householder.hpp"
#include "manymat/blocked/substitution.hpp"

namespace manymat::kernel::blocked {

namespace detail {

// Forward it triangularises the panel, and backward it turns the reflections into their columns of Q.
template <Direction Way, Panels Plan, int Warps, int Rows, class S>
MANYMAT_OUT_OF_LINE void reflect_panel(Grid<S> a, int rows, Matrix<S> scalars, Scratch<S> in_memory) {
  const int order = scalars.columns;
  in_panel<Plan, Warps, Rows>(a, rows, order, in_memory, [&](auto& panel, const Scratch<S>& scratch) {
    if constexpr (Way == Direction::forward)
      triangularise(panel, order, scalars, scratch);
    else
      form_q(panel, order, panel.slot.columns, scalars, scratch);
  });
}

}  // namespace detail

// Each is a column of v, and starts with a 1, which is not stored, `shift` places below the diagonal.
template <class S>
struct Reflections {
  Grid<S> v;
  const S* taus;
  int rows, order, shift = 0;
};

// C -= V Y, where each row of Y is y_i = τ_i (v_iᴴ C - Σ v_iᴴ v_l y_l) over the l that come before. Forward
// they are the adjoints. If C lies `Beside` V, one product serves for both. Ends with a sync().
template <bool Beside, class S>
MANYMAT_INLINE void reflect_together(Direction way, Reflections<S> h, Grid<S> c, int columns, S* spare) {
  const bool is_forward = way == Direction::forward;
  const Grid<S> v = h.v;
  const int order = h.order, span = round_up(order, Stage<S>::side), all = order + columns;
  const Grid<S> kept{spare, span, 1}, dots{spare + (span + h.shift) * span, round_up(all, patch_side<S>), 1};
  map_entries(order + h.shift, order, v, [&](int r, int i, S value) {
    kept.at(r, i) = value;
    if (r <= i + h.shift) v.at(r, i) = S(r == i + h.shift ? 1 : 0);
  });
  fill_zero(dots, order, all);
  sync_block();
  subtract_product(dots, v.adjoint(), v, order, Beside ? all : order, h.rows);
  if constexpr (!Beside) subtract_product(dots.from(0, order), v.adjoint(), c, order, columns, h.rows);
  assign(dots, order, all,
         [&](int i, int j) { return -(dots(i, j) * (is_forward ? conjugate(h.taus[i]) : h.taus[i])); });
  sync_block();
  solve<S>({dots, is_forward ? Part::lower : Part::upper, Diagonal::unit}, dots.from(0, order), order,
           columns, span);
  subtract_product(c, v, dots.from(0, order), h.rows, columns, order);
  copy(kept, v, order + h.shift, order);
  sync_block();
}

// Forward, as triangularise() on the first `columns` columns. Backward, as form_q(), where the entries above
// the diagonal and past the steps are the identity's already. Ends with a sync().
template <Direction Way, Panels Plan, class Frame, class S>
MANYMAT_INLINE void reflect_by_panels(Frame& frame, Matrix<S> scalars, int steps, int columns) {
  const Grid<S> a = grid(frame.template slot<0>());
  const int panels = ceil_div(steps, Plan.width), m = frame.dims.m;
  const auto reflect = [&](Range own, int end) {
    if (end > own.to)
      reflect_together<true>(
          Way, Reflections<S>{a.from(own.from, own.from), &scalars[own.from], m - own.from, length(own)},
          a.from(own.from, own.to), end - own.to, frame.spare);
  };
  MANYMAT_UNROLL_BY(1)
  for (int turn = 0; turn < panels; ++turn) {
    const int done = (Way == Direction::forward ? turn : panels - 1 - turn) * Plan.width;
    const Range own{done, smaller(done + Plan.width, steps)};
    const Range span{done / Plan.span * Plan.span, smaller(done / Plan.span * Plan.span + Plan.span, steps)};
    const auto reflect_the_rest = [&] {
      reflect(own.to < span.to ? own : span, own.to < span.to ? span.to : columns);
    };
    if constexpr (Way == Direction::backward) reflect_the_rest();
    with_height<Plan>(m - done, [&](auto rows) {
      detail::reflect_panel<Way, Plan, Frame::Team::Q, rows.value>(
          a.from(done, done), m - done, Matrix<S>{&scalars[done], 2, length(own), scalars.pitch},
          frame.scratch);
    });
    if constexpr (Way == Direction::forward) reflect_the_rest();
  }
}

// Triangularises the first `steps` of slot 0's columns, and stores R. Ends with a sync().
template <Panels Plan, class Frame, class S>
MANYMAT_INLINE void qr_by_panels(Frame& frame, Matrix<S> scalars, int steps, int columns, Matrix<S> r) {
  reflect_by_panels<Direction::forward, Plan>(frame, scalars, steps, columns);
  auto whole = along_rows(frame, frame.template slot<0>());
  store_triangle(whole, steps, scalars, r);
  sync_block();
}

// Q grows from the bottom right corner, out of the identity. Ends with a sync().
template <Panels Plan, class Frame, class S>
MANYMAT_INLINE void form_q_by_panels(Frame& frame, Matrix<S> scalars, int steps, int columns) {
  frame.team.share(frame.dims.m, columns, [&](int r, int c) {
    if (r < c || c >= steps) frame.template slot<0>()(r, c) = S(r == c ? 1 : 0);
  });
  sync_block();
  reflect_by_panels<Direction::backward, Plan>(frame, scalars, steps, columns);
}

}  // namespace manymat::kernel::blocked
