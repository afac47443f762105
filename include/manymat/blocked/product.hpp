// C -= A B, where most of the arithmetic is done. Each warp takes a piece of C and loads what it needs
// straight into registers: the cache shares it, and no warp waits for another.
#pragma once

#include "manymat/blocked/stage.hpp"
#include "manymat/blocked/warp_product.hpp"

namespace manymat::kernel::blocked {

template <class S>
inline constexpr int piece_columns = is_complex<S> ? 16 : 32;

namespace detail {

// C is m x n here, and only its leading piece is done.
template <bool Whole, class S>
MANYMAT_INLINE void subtract_in_piece(Grid<S> c, Grid<S> a, Grid<S> b, int m, int n, int k) {
  using Sum = SumOf<S>;
  using Patch = kernel::Patch<S>;
  // A lane's rows, and its columns, come in runs of a patch's side, which lie 8 such runs apart.
  constexpr int side = patch_side<S>, rows = 4, columns = piece_columns<S> / 8, leap = 8 * side;
  const int group = threadIdx.x % warp_size / 4, member = threadIdx.x % 4;
  // Groups 2t and 2t + 1 take runs t and t + 4 of B, so that neighbouring lanes have neighbouring runs of C.
  const int top = group * side, left = (group % 2 * 4 + group / 2) * side, first = member * side;

  Sum sums[rows][columns][2];
  const auto each_patch_of_c = [&](const auto& f) {
    each<rows / side*(columns / side) * 2>([&](int e) {
      const int half = e % 2, j = e / 2 % (columns / side), i = e / 2 / (columns / side);
      const int r = top + i * leap, column = first + half * 4 * side + j * leap;
      f(e, &c.at(r, column), m - r, n - column,
        [&](int at) -> Sum& { return sums[i * side + at / side][j * side + at % side][half]; });
    });
  };
  const Patches<S, Whole> of_c(c), of_a(a), of_b(b);
  {
    Patch held[rows / side * (columns / side) * 2];
    each_patch_of_c(
        [&](int e, S* corner, int tall, int wide, const auto&) { held[e] = of_c.load(corner, tall, wide); });
    each_patch_of_c([&](int e, S*, int, int, const auto& sum) {
      each<side * side>(
          [&](int at) { sum(at) = converted<Sum>(-of_c.entry(held[e], at / side, at % side)); });
    });
  }

  a = a.from(top, first);
  b = b.from(first, left);
  MANYMAT_UNROLL_BY(1)
  for (; k > 0; k -= 4 * side, a = a.from(0, 4 * side), b = b.from(4 * side, 0)) {
    Patch lefts[rows / side], tops[columns / side];
    each<rows / side>(
        [&](int i) { lefts[i] = of_a.load(&a.at(i * leap, 0), m - top - i * leap, k - first); });
    each<columns / side>(
        [&](int j) { tops[j] = of_b.load(&b.at(0, j * leap), k - first, n - left - j * leap); });
    each<side>([&](int term) {
      Sum x[rows], y[columns];
      each<rows>([&](int i) { x[i] = converted<Sum>(of_a.entry(lefts[i / side], i % side, term)); });
      each<columns>([&](int j) { y[j] = converted<Sum>(of_b.entry(tops[j / side], term, j % side)); });
      add_four_terms(sums, x, y, [&](int j) { return Whole || j == 0 || n > 1; });
    });
  }

  each_patch_of_c([&](int, S* corner, int tall, int wide, const auto& sum) {
    Patch values;
    each<side * side>([&](int at) { values.lines[at / side].at[at % side] = S(0) - converted<S>(sum(at)); });
    of_c.store(corner, tall, wide, values);
  });
}

template <class S>
MANYMAT_OUT_OF_LINE void subtract_in_pieces(Grid<S> c, Grid<S> a, Grid<S> b, int m, int n, int k) {
  each_piece(m, n, 32, piece_columns<S>, [&](int top, int left) {
    if (top + 32 <= m && left + piece_columns<S> <= n && k % (4 * patch_side<S>) == 0)
      subtract_in_piece<true>(c.from(top, left), a.from(top, 0), b.from(0, left), 32, piece_columns<S>, k);
    else
      subtract_in_piece<false>(c.from(top, left), a.from(top, 0), b.from(0, left), m - top, n - left, k);
  });
  sync_block();
}

}  // namespace detail

// A is m x k and B is k x n. Ends with a sync(), unless there is nothing to do.
template <class S>
MANYMAT_INLINE void subtract_product(Grid<S> c, Grid<S> a, Grid<S> b, int m, int n, int k) {
  if (m > 0 && n > 0 && k > 0) detail::subtract_in_pieces(c, a, b, m, n, k);
}

}  // namespace manymat::kernel::blocked
