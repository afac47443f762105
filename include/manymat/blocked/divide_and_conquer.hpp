// The decompositions of a Hermitian and of a general matrix near 1: condensed form, divide and conquer from
// the leaves up, and then the reflections. The values come in order, in room.band(0). All end with a sync().
#pragma once

#include "manymat/blocked/condensed.hpp"
#include "manymat/blocked/merge.hpp"
#include "manymat/blocked/scan.hpp"

namespace manymat::kernel::blocked {

namespace detail {

// The vectors of all nodes, on the diagonal of one matrix, and room for those of the next level.
template <class Real>
struct NodeVectors {
  Grid<Real> live, free;

  static constexpr int tile = 32;

  MANYMAT_INLINE void swap() { swap_where(true, live, free); }

  // The halves' vectors times -W. Nodes smaller than a tile are done together.
  MANYMAT_INLINE void advance(Grid<Real> w, int n, int half, Grid<Real> zeros) {
    const int size = larger(2 * half, tile), depth = larger(half, tile);
    each_piece(n, smaller(size, n), tile, tile, [&](int top, int offset) {
      const int left = top / size * size + offset, inner = top / depth * depth;
      if (left < n)
        subtract_product_in_warp<Real>({free.from(top, left), zeros, live.from(top, inner),
                                        w.from(inner, left), smaller(tile, n - top), smaller(tile, n - left),
                                        smaller(depth, n - inner)});
    });
    sync_block();
    swap();
  }
};

// Without vectors the grids are null. Each side's vectors end in the grid that starts as live. Says whether
// it converged.
template <bool Singular, class S, Panels Plan, class Real = RealOf<S>>
MANYMAT_OUT_OF_LINE bool divide_and_conquer(Room<S, Plan> room, NodeVectors<Real> left,
                                            NodeVectors<Real> right) {
  constexpr int tile = NodeVectors<Real>::tile;
  const int n = room.dims.n = from_first_lane(room.dims.n);
  Real *const d = room.band(0), *const e = room.band(1);
  const bool has_vectors = from_first_lane(right.live.data != nullptr) != 0;
  const Team<warp_size, 1> warp(threadIdx.x);
  Real norm = 0;
  each_in_line<warp_size>(warp.p, n, [&](int i) { norm = maximum(absolute(d[i]) + absolute(e[i]), norm); });
  norm = warp.largest_over_rows(norm);
  const Real scale = unit_scale(norm);
  sync_block();
  for (int i = threadIdx.x; i < n; i += blockDim.x) d[i] *= scale, e[i] *= scale;
  sync_block();
  Merge<Real, Singular> merge(d, e, n, norm * scale * Format<Real>::epsilon,
                              reinterpret_cast<Real*>(room.sums()), room.layout().vector(n));

  const int end = larger(n, 2);
  if (has_vectors) {
    for (int half = 1; half < end; half *= 2) right.swap(), left.swap();
    for (int at = threadIdx.x; at < n * tile; at += blockDim.x) {
      const int r = at / tile, c = r / tile * tile + at % tile;
      if (c < n) right.live.at(r, c) = r == c ? merge.leaf_vector(r) : 0;
      if (c < n && Singular) left.live.at(r, c) = r == c ? 1 : 0;
    }
  }
  bool converged = true;
  MANYMAT_UNROLL_BY(1)
  for (int half = 1; half < end; half *= 2) {
    converged &= merge.solve(half);
    // Each side's W lies in the other's free room.
    MANYMAT_UNROLL_BY(1)
    for (int side = 0; side < (Singular && has_vectors ? 2 : 1); ++side) {
      merge.write_vectors(side == 1, left.free, tile);
      if (has_vectors) right.advance(left.free, n, half, room.template zeros<Real>());
      if (Singular) swap_where(true, left, right);
    }
  }
  for (int i = threadIdx.x; i < n; i += blockDim.x) d[i] = merge.value_of(i) / scale + 0;
  return !any_in_block(!converged);
}

// Until it gets its result, a matrix serves as room for a real one.
template <class S>
MANYMAT_INLINE Grid<RealOf<S>> as_room(Grid<S> a) {
  return {reinterpret_cast<RealOf<S>*>(a.data), (a.is_turned() ? a.across : a.down) * (is_complex<S> ? 2 : 1),
          1};
}

// The leading n x n block is `real`, and the identity goes on from there.
template <class S>
MANYMAT_INLINE void widen(Grid<RealOf<S>> real, int n, Grid<S> to, int rows, int columns) {
  assign(to, rows, columns,
         [&](int r, int c) { return r < n && c < n ? S(real.at(r, c)) : S(r == c ? 1 : 0); });
  sync_block();
}

}  // namespace detail

// A = V Λ Vᴴ, ascending. A is stored whole, and V takes its place.
template <class S, Panels Plan>
MANYMAT_INLINE void diagonalise(const Room<S, Plan>& room, Grid<S> a, bool has_vectors, Verdict<S>& verdict) {
  const int n = room.dims.n;
  tridiagonalise(room, a);
  detail::NodeVectors<RealOf<S>> for_w{}, vectors{};
  if (has_vectors)
    for_w = {room.real_matrix(1), room.real_matrix(1)}, vectors = {room.real_matrix(0), detail::as_room(a)};
  verdict.fail_if(!detail::divide_and_conquer<false>(room, for_w, vectors), not_converged);
  if (!has_vectors) return;
  detail::widen(room.real_matrix(0), n, a, n, n);
  apply_reflections(room, 1, 1, a, n);
}

// A = U Σ Wᵀ, descending. So many columns of U take a's place, and unless that is none, `w` is filled.
template <class S, Panels Plan>
MANYMAT_INLINE void decompose(const Room<S, Plan>& room, Grid<S> a, int u_columns, Grid<S> w,
                              Verdict<S>& verdict) {
  const int m = room.dims.m, n = room.dims.n;
  bidiagonalise(room, a);
  detail::NodeVectors<RealOf<S>> left{}, right{};
  if (u_columns > 0)
    left = {room.real_matrix(0), detail::as_room(a)}, right = {room.real_matrix(1), detail::as_room(w)};
  verdict.fail_if(!detail::divide_and_conquer<true>(room, left, right), not_converged);
  MANYMAT_UNROLL_BY(1)
  for (int side = 0; side < (u_columns > 0 ? 2 : 0); ++side) {
    const Grid<S> result = side == 0 ? a : w;
    const int columns = side == 0 ? u_columns : n;
    detail::widen(room.real_matrix(side), n, result, side == 0 ? m : n, columns);
    apply_reflections(room, side, side, result, columns);
  }
}

}  // namespace manymat::kernel::blocked
