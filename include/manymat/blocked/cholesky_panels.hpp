// A = L Lᴴ by panels, and the inverse from L.
#pragma once

#include "manymat/algorithm/cholesky.hpp"
#include "manymat/blocked/substitution.hpp"

namespace manymat::kernel::blocked {

namespace detail {

// Factorises a corner in the first warp. There, returns the order of its first minor that fails, or no_index.
template <class S>
MANYMAT_OUT_OF_LINE int factorise_corner(Grid<S> a, int order) {
  constexpr int side = Stage<S>::side;
  using Warp = Team<side, warp_size / side>;
  const Matrix<S, side, side> corner{Stage<S>::panel({}) + 2 * side, side, side, side + 1};
  copy_region(a, grid(corner), {0, side}, {0, side}, {{order, order}, Part::lower, true});
  sync_block();
  Verdict<S> verdict;
  if (from_first_lane(threadIdx.x) == 0) {
    Tile<Warp, S, side, side> tile(Warp(threadIdx.x), corner, Part::lower);
    cholesky(tile, Stage<S>::boards(), verdict);
    tile.store(Part::lower);
  }
  sync_block();
  copy(grid(corner), a, order, order);
  sync_block();
  return verdict.failure;
}

}  // namespace detail

// In slot 0, which it loads a span at a time. It looks left, so that each entry is written while it is in the
// cache. The upper triangle is zeroed if `Whole`. Ends with a sync().
template <bool Whole, class Frame, class S = typename Frame::Scalar>
MANYMAT_INLINE Grid<S> cholesky_by_panels(Frame& frame, int span) {
  constexpr int side = Stage<S>::side;
  const Grid<S> a = grid(frame.template slot<0>());
  const int n = frame.dims.n;
  Loader<S> loader = frame.template loader<0>();
  loader.reading.real_diagonal = true;
  MANYMAT_UNROLL_BY(1)
  for (int done = 0; done < n; done += side) {
    const int order = smaller(side, n - done), next = done + order, outer = done / span * span;
    const int end = done == outer ? smaller(done + span, n) : next, first = done == outer ? 0 : outer;
    if (done == outer) {
      loader.load({done, n}, {done, end});
      sync_block();
    }
    const Grid<S> corner = a.from(done, done), finished = a.from(done, first);
    subtract_product(corner, finished, finished.adjoint(), n - done, end - done, done - first);
    const int failure = detail::factorise_corner(corner, order);
    frame.verdict.fail_if(failure <= order, done + smaller(failure, order));
    if (next == n) break;
    if constexpr (Whole) copy_region(a, a, {done, next}, {next, n}, {{0, 0}});
    // X Lᴴ = A is conj(L) Xᵀ = Aᵀ
    detail::solve_square(corner.adjoint().transposed(), Diagonal::stored, a.from(next, done).transposed(),
                         order, n - next);
  }
  frame.verdict.finite &= loader.finite;
  return a;
}

// X = (L Lᴴ)⁻¹ in L's place, from the last span to the first. With a span as D above Z D, and Y the inverse
// so far, its rows of X are (D Dᴴ)⁻¹ + Zᴴ Y Z and -Zᴴ Y. The upper triangle must be zero.
template <class S>
MANYMAT_INLINE void invert_by_panels(Grid<S> a, int n, int span, S* spare) {
  const Triangle<S> d{{spare, span, 1}, Part::lower};
  MANYMAT_UNROLL_BY(1)
  for (int done = round_up(n, span) - span; done >= 0; done -= span) {
    const int order = smaller(span, n - done), next = done + order, rest = n - next;
    const Grid<S> corner = a.from(done, done), z = a.from(next, done), beside = a.from(done, next);
    copy(corner, d.entries, order, order);
    sync_block();
    set_identity(corner, order);
    sync_block();
    solve(d, corner, order, order, span);
    solve(d.adjoint(), corner, order, order, span);
    solve(d.transposed(), z.transposed(), order, rest, span);
    subtract_product(beside, z.adjoint(), a.from(next, next), order, rest, rest);
    subtract_product(corner, beside, z, order, order, rest);
    copy(beside.adjoint(), z, rest, order);
    map_entries(
        order, order, [&](int r, int c) { return c >= r ? corner(r, c) : S(0); },
        [&](int r, int c, S value) {
          if (c >= r) corner.at(c, r) = c == r ? S(real_part(value)) : conjugate(value);
        });
    sync_block();
  }
}

}  // namespace manymat::kernel::blocked
