// Products that put a decomposition together again. Each goes row by row through a buffer, and so can take
// its factor's place: one more matrix on the chip would slow the whole decomposition.
#pragma once

#include "manymat/algorithm/hermitian.hpp"

namespace manymat::kernel {

namespace detail {

// Calls use(j, Σ entry(k) b(j, k)) for j < count, once every entry has been read. Ends with a sync().
template <class Team, class Entry, class View, class Use, class S = typename View::Element>
MANYMAT_INLINE void multiply_row(Team team, const Entry& entry, S* buffer, View b, int count, int n,
                                 const Use& use) {
  constexpr int width = group_width<decltype(b.transposed()), Team::size>;
  team.share(n, [&](int k) { buffer[k] = entry(k); });
  team.sync();
  each_group<width, Team::size>(team.rank, 0, count, [&](auto lines) {
    if (lines.first >= count) return;
    S sums[decltype(lines)::width];
    each<decltype(lines)::width>([&](int g) { sums[g] = S(0); });
    each_in_line(0, n, [&](int k) {
      const S factor = buffer[k];
      lines.each([&](int g, int j) { sums[g] = plus_product(sums[g], factor, b(j, k)); });
    });
    lines.each([&](int g, int j) { use(j, sums[g] + S(0)); });
  });
  team.sync();
}

}  // namespace detail

// U ← U diag(weights) Wᵀ, where U is m x n. Ends with a sync().
template <class Team, class Left, class Right, class Real, class S>
MANYMAT_INLINE void recombine(Team team, Left u, int m, const Real* weights, Right w, int n, S* buffer) {
  constexpr int width = Left::most_columns;
  if constexpr (width != dynamic && width <= 16) {
    // A short row fits a thread's registers, so the rows of a tall matrix need not take turns.
    MANYMAT_UNROLL_BY(1)
    for (int i = team.rank; i < m; i += Team::size) {
      S row[width];
      each<width>(0, n, [&](int k) { row[k] = u(i, k) * weights[k]; });
      each_step<Right>(n, [&](int j) {
        S sum(0);
        each<width>(0, n, [&](int k) { sum = plus_product(sum, row[k], w(j, k)); });
        u(i, j) = sum + S(0);
      });
    }
    team.sync();
  } else {
    each_step<Left>(m, [&](int i) {
      detail::multiply_row(
          team, [&](int k) { return u(i, k) * weights[k]; }, buffer, w, n, n,
          [&](int j, S value) { u(i, j) = value; });
    });
  }
}

// `to` = scaled(V diag(weights) Vᴴ), exactly Hermitian, where V is m x n and may be `to`. From the last row
// up, since the triangle's row needs none below it. `diagonal` is scratch. Ends with a sync().
template <class Team, class View, class Result, class Real, class S>
MANYMAT_INLINE void recombine_hermitian(Team team, View v, int m, int n, const Real* weights,
                                        PowerOfTwo<Real> scaled, Result to, Real* diagonal, S* buffer) {
  team.share(m, [&](int i) {
    Real sum(0);
    each_in_line(0, n, [&](int k) { sum = sum + weights[k] * squared_modulus(v(i, k)); });
    diagonal[i] = scaled(sum);
  });
  each_step<View>(m - 1, [&](int turn) {
    const int i = m - 1 - turn;
    detail::multiply_row(
        team, [&](int k) { return conjugate(v(i, k)) * weights[k]; }, buffer, v, i, n,
        [&](int j, S value) { to(i, j) = scaled(conjugate(value)); });
  });
  team.share(m, [&](int i) { to(i, i) = S(diagonal[i]); });
  mirror(team, to, m);
}

}  // namespace manymat::kernel
