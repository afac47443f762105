// Reflections that take a matrix near 1 to tridiagonal, bidiagonal or Hessenberg form, and their products.
// The bands are real. Each function ends with a sync().
#pragma once

#include "manymat/blocked/deferred.hpp"
#include "manymat/blocked/householder.hpp"

namespace manymat::kernel::blocked {

namespace detail {

// The compiler cannot know that all threads have the same arguments.
template <class Scratch>
MANYMAT_INLINE void make_uniform(Scratch& room, Range& columns) {
  room.dims = {from_first_lane(room.dims.m), from_first_lane(room.dims.n), from_first_lane(room.dims.k)};
  columns = {from_first_lane(columns.from), from_first_lane(columns.to)};
}

template <class S, Panels Plan>
MANYMAT_OUT_OF_LINE void tridiagonalise(Room<S, Plan> room, Range columns) {
  make_uniform(room, columns);
  Deferred<S, Plan> a(room);
  const int n = room.dims.n;
  const auto set_diagonal = [&](int k, S entry) { room.band(0)[k] = real_part(entry); };
  S* const conjugate_y = room.taus(0);  // side 0 has no other use for it
  MANYMAT_UNROLL_BY(1)
  for (int k = columns.from; k < smaller(columns.to, n - 1); ++k) {
    const RealOf<S> beta = a.template reflect<1, true>(k, k, k + 1, set_diagonal);
    if (threadIdx.x == 0) room.band(1)[k] = beta;
    // A -= v wᴴ + w vᴴ, where y = τ A v and w = y - (τ yᴴ v / 2) v
    const S tau = a.tau(1, k), *const v = a.term(0);
    a.template project<0>(k + 1, k + 1, conjugate(tau), conjugate_y);
    const Team<warp_size, 1> warp(threadIdx.x);
    S along(0);
    each_in_line<warp_size>(k + 1 + warp.p, n,
                            [&](int i) { along = plus_product(along, conjugate_y[i], v[i]); });
    const RealOf<S> half = real_part(tau * warp.sum_over_rows(along)) / 2;
    a.share(0, k + 1, [&](int i) {
      const S own = v[i], w = conjugate(conjugate_y[i]) - own * half;
      a.term(1)[i] = conjugate(w);
      a.term(0, 1)[i] = w;
      a.term(1, 1)[i] = conjugate(own);
    });
    sync_block();
    a.commit();
    a.commit();
  }
  if (columns.to == n) a.template read_line<1>(n - 1, n - 1, set_diagonal);
  sync_block();
}

template <class S, Panels Plan>
MANYMAT_OUT_OF_LINE void bidiagonalise(Room<S, Plan> room, Range columns) {
  make_uniform(room, columns);
  Deferred<S, Plan> a(room);
  const auto reflect = [&](auto side, int k) {
    constexpr int own = decltype(side)::value;
    const RealOf<S> beta = a.template reflect<own>(k, k + own, k + own, [](int, S) {});
    if (threadIdx.x == 0) room.band(own)[k] = beta;
    if (k + 1 < room.dims.n)
      a.template project<own>(k + own, k + 1, conjugate(a.tau(own, k)), a.term(1 - own));
    a.commit();
  };
  MANYMAT_UNROLL_BY(1)
  for (int k = columns.from; k < columns.to; ++k) {
    reflect(Constant<0>{}, k);
    if (k + 1 < room.dims.n) reflect(Constant<1>{}, k);
  }
  sync_block();
}

template <class S, Panels Plan>
MANYMAT_OUT_OF_LINE void reduce_to_hessenberg(Room<S, Plan> room, Range columns, Grid<S> h) {
  make_uniform(room, columns);
  Deferred<S, Plan> a(room);
  const int n = room.dims.n;
  MANYMAT_UNROLL_BY(1)
  for (int k = columns.from; k < smaller(columns.to, n - 1); ++k) {
    const RealOf<S> beta = a.template reflect<0>(k, 0, k + 1, [&](int i, S entry) { h.at(i, k) = entry; });
    a.share(0, k + 1, [&](int i) { h.at(i, k) = S(i == k + 1 ? beta : 0); });
    const S tau = a.tau(0, k);
    a.share(1, 0, [&](int j) { a.term(1, 1)[j] = conjugate(a.term(0)[j]); });
    a.template project<0>(k + 1, k + 1, conjugate(tau), a.term(1));
    a.commit();
    a.template project<1>(k + 1, 0, tau, a.term(0));
    a.commit();
  }
  if (columns.to == n) a.template read_line<0>(n - 1, 0, [&](int i, S entry) { h.at(i, n - 1) = entry; });
  sync_block();
}

}  // namespace detail

// For Hermitian A, stored whole. The reflections are those of side 1.
template <class S, Panels Plan>
MANYMAT_INLINE void tridiagonalise(const Room<S, Plan>& room, Grid<S> a) {
  condense<false>(room, a, [&](Range columns) { detail::tridiagonalise(room, columns); });
}

// A = Q₀ B Q₁ᵀ, with B upper bidiagonal.
template <class S, Panels Plan>
MANYMAT_INLINE void bidiagonalise(const Room<S, Plan>& room, Grid<S> a) {
  condense<false>(room, a, [&](Range columns) { detail::bidiagonalise(room, columns); });
}

// In h's own place. The reflections are those of side 0.
template <class S, Panels Plan>
MANYMAT_INLINE void reduce_to_hessenberg(const Room<S, Plan>& room, Grid<S> h) {
  condense<true>(room, h, [&](Range columns) { detail::reduce_to_hessenberg(room, columns, h); });
}

// C ← Q C, for the reflections of one side, which start `shift` places past the diagonal.
template <class S, Panels Plan>
MANYMAT_OUT_OF_LINE void apply_reflections(Room<S, Plan> room, int side, int shift, Grid<S> c, int columns) {
  const Grid<S> v = side == 0 ? room.reflections() : room.reflections().transposed();
  const int span = Plan.span, count = from_first_lane(room.dims.n - shift);
  const int rows = from_first_lane(room.extent(side));
  MANYMAT_UNROLL_BY(1)
  for (int done = round_up(count, span) - span; done >= 0; done -= span)
    reflect_together<false>(Direction::backward,
                            Reflections<S>{v.from(done, done), room.taus(side) + done, rows - done,
                                           smaller(span, count - done), shift},
                            c.from(done, 0), columns, room.spare());
}

}  // namespace manymat::kernel::blocked
