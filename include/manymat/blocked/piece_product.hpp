// One warp's piece of a product. It loads what it needs straight into registers: the cache shares it, and no
// warp waits for another.
#pragma once

#include "manymat/blocked/stage.hpp"
#include "manymat/blocked/warp_product.hpp"

namespace manymat::kernel::blocked {

template <class S>
inline constexpr int piece_columns = is_complex<S> ? 16 : 32;

// The leading piece of `to` = C - A B, where that is m x n. It may fetch terms ahead for others too.
template <Fit Known, class S>
MANYMAT_INLINE void subtract_in_piece(Grid<S> to, Grid<S> c, Grid<S> a, Grid<S> b, int m, int n, int k,
                                      bool fetches_a, bool fetches_b) {
  constexpr bool is_whole = Known != Fit::ragged;
  using Sum = SumOf<S>;
  using Patch = kernel::Patch<S>;
  // A lane's rows, and its columns, come in runs of a patch's side, which lie 8 such runs apart.
  constexpr int side = patch_side<S>, rows = 4, columns = piece_columns<S> / 8, leap = 8 * side;
  constexpr int patches = 2 * rows * columns / side / side;
  const int group = threadIdx.x % warp_size / 4, member = threadIdx.x % 4;
  // Groups 2t and 2t + 1 take runs t and t + 4 of B, so that neighbouring lanes have neighbouring runs of C.
  const int top = group * side, left = (group % 2 * 4 + group / 2) * side, first = member * side;

  Sum sums[rows][columns][2];
  const auto each_patch_of = [&](Grid<S> x, const auto& f) {
    each<patches>([&](int e) {
      const int half = e % 2, j = e / 2 % (columns / side), i = e / 2 / (columns / side);
      const int r = top + i * leap, column = first + half * 4 * side + j * leap;
      f(e, &x.at(r, column), m - r, n - column,
        [&](int at) -> Sum& { return sums[i * side + at / side][j * side + at % side][half]; });
    });
  };
  // Two turns of the loop use up a line of the cache in each row of A and column of B.
  constexpr int depth = 4 * side, ahead = 2 * depth;
  // From a lane's own first entry to the line that it fetches ahead. To be wrong would only be slow.
  const auto detour = [&](Grid<S> x, int own) {
    const int lane = threadIdx.x % warp_size;
    const int line = x.is_turned() ? lane / ahead * ahead : lane, term = x.is_turned() ? lane % ahead : 0;
    return int(unsigned(line - own) * x.down + unsigned(term - first) * x.across);
  };
  const int a_detour = detour(a, top), b_detour = detour(b.transposed(), left);
  a = a.from(top, first);
  b = b.from(first, left);
  const auto fetch_terms = [&](int from) {
    if (!is_whole || from >= k) return;
    if (fetches_a) prefetch(&a.at(0, from) + a_detour);
    if (fetches_b && threadIdx.x % warp_size < piece_columns<S>) prefetch(&b.at(from, 0) + b_detour);
  };
  fetch_terms(0);
  fetch_terms(ahead);
  const Patches<S, Known> of_c(c), of_a(a), of_b(b);
  {
    Patch held[patches];
    each_patch_of(c, [&](int e, S* corner, int tall, int wide, const auto&) {
      held[e] = of_c.load(corner, tall, wide);
    });
    each_patch_of(c, [&](int e, S*, int, int, const auto& sum) {
      each<side * side>(
          [&](int at) { sum(at) = converted<Sum>(-of_c.entry(held[e], at / side, at % side)); });
    });
  }

  MANYMAT_UNROLL_BY(1)
  for (; k > 0; k -= depth, a = a.from(0, depth), b = b.from(depth, 0)) {
    Patch lefts[rows / side], tops[columns / side];
    each<rows / side>(
        [&](int i) { lefts[i] = of_a.load(&a.at(i * leap, 0), m - top - i * leap, k - first); });
    each<columns / side>(
        [&](int j) { tops[j] = of_b.load(&b.at(0, j * leap), k - first, n - left - j * leap); });
    if (k / depth % 2 == 0) fetch_terms(2 * ahead);
    each<side>([&](int term) {
      Sum x[rows], y[columns];
      each<rows>([&](int i) { x[i] = converted<Sum>(of_a.entry(lefts[i / side], i % side, term)); });
      each<columns>([&](int j) { y[j] = converted<Sum>(of_b.entry(tops[j / side], term, j % side)); });
      add_four_terms(sums, x, y, [&](int j) { return is_whole || j == 0 || n > 1; });
    });
  }

  const Patches<S, Known> result(to);
  each_patch_of(to, [&](int, S* corner, int tall, int wide, const auto& sum) {
    Patch values;
    each<side * side>([&](int at) { values.lines[at / side].at[at % side] = S(0) - converted<S>(sum(at)); });
    result.store(corner, tall, wide, values);
  });
}

}  // namespace manymat::kernel::blocked
