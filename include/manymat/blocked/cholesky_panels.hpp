// A = L Lᴴ by panels, and the inverse from L.
#pragma once

#include "manymat/algorithm/cholesky.hpp"
#include "manymat/blocked/substitution.hpp"

namespace manymat::kernel::blocked {

namespace detail {

// Factorises a corner in the first warp, and stages the factor's conjugate. In that warp, returns the order
// of the first minor that fails, or no_index; one that is not finite fails.
template <class S>
MANYMAT_OUT_OF_LINE int factorise_corner(Grid<S> a, int order) {
  constexpr int side = Stage<S>::side;
  using Warp = Team<side, warp_size / side>;
  const Matrix<S, side, side> corner{Stage<S>::panel({}) + 2 * side, side, side, side + 1};
  assign(grid(corner), side, side,
         [&](int r, int c) { return c <= r && r < order ? a.at(r, c) : S(r == c ? 1 : 0); });
  sync_block();
  Verdict<S> verdict;
  if (own_warp() == 0) {
    Tile<Warp, S, side, side> tile(Warp(threadIdx.x), corner, Part::lower);
    cholesky(tile, Stage<S>::boards(), verdict);
    tile.store(Part::lower);
    tile.each([&](int i, int j) {
      staged_triangle<S>()(tile.columns.index(j), tile.rows.index(i)) = conjugate(tile(i, j));
    });
    sync_warp();
    if (threadIdx.x < side) Stage<S>::divisors()[threadIdx.x] = Divisor<S>(corner(threadIdx.x, threadIdx.x));
  }
  sync_block();
  assign(a, order, order, grid(corner));
  return verdict.finite ? verdict.failure : smaller(verdict.failure, order);
}

}  // namespace detail

// In `a`, which the loader fills if it has an input. It looks left, so that each entry is written while it is
// in the cache. The upper triangle is zeroed if `Whole`. Ends with a sync().
template <bool Whole, class S>
MANYMAT_INLINE void cholesky_in(Grid<S> a, int n, Loader<S> loader, int span, Verdict<S>& verdict) {
  constexpr int side = Stage<S>::side;
  loader.reading.real_diagonal = true;
  MANYMAT_UNROLL_BY(1)
  for (int done = 0; done < n; done += side) {
    const int order = smaller(side, n - done), next = done + order, outer = done / span * span;
    const int end = done == outer ? smaller(done + span, n) : next, first = done == outer ? 0 : outer;
    const Grid<S> given = done == outer ? loader.fetch({done, n}, {done, end}) : a;
    const Grid<S> corner = a.from(done, done), finished = a.from(done, first);
    subtract_product<S>(
        {corner, given.from(done, done), finished, finished.adjoint(), n - done, end - done, done - first});
    if constexpr (Whole) fill_zero(a.from(done, next), order, n - next);
    const int failure = detail::factorise_corner(corner, order);
    verdict.fail_if(failure <= order, done + smaller(failure, order));
    // X Lᴴ = A is conj(L) Xᵀ = Aᵀ
    solve_with_staged(a.from(next, done).transposed(), order, n - next);
  }
  // An entry that is not finite ends in a failure, so only then is an input that was read directly checked.
  if (any_in_block(verdict.is_remarkable()) && loader.is_direct()) {
    loader.load({0, n}, {0, n});
    sync_block();
  }
  verdict.finite &= loader.finite;
}

// The same in slot 0, from its input.
template <bool Whole, class Frame, class S = typename Frame::Scalar>
MANYMAT_INLINE Grid<S> cholesky_by_panels(Frame& frame, int span) {
  const Grid<S> a = grid(frame.template slot<0>());
  cholesky_in<Whole>(a, frame.dims.n, frame.template loader<0>(), span, frame.verdict);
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
