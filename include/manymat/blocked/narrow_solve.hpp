// A triangular solve with few right-hand sides, whose cost is reading the triangle.
#pragma once

#include "manymat/blocked/square_solve.hpp"

namespace manymat::kernel::blocked {

inline constexpr int most_narrow_columns = 4;

// B ← T⁻¹ B for lower T, with a row of a panel in each thread. The first warp solves while the others wait
// for their rows. Says whether B is finite. Ends with a sync().
template <class S>
MANYMAT_OUT_OF_LINE bool solve_narrow(Grid<S> t, Diagonal diagonal, Grid<S> b, int n, int columns) {
  constexpr int side = Stage<S>::side;
  n = from_first_lane(n), columns = from_first_lane(columns);
  const Team<warp_size, 1> warp(threadIdx.x);
  const Matrix<S, most_narrow_columns, side> solved{Stage<S>::start(), most_narrow_columns, side, side};
  FiniteCheck<S> check;
  MANYMAT_UNROLL_BY(1)
  for (int done = 0; done < n; done += side) {
    const int order = smaller(side, n - done);
    MANYMAT_UNROLL_BY(1)
    for (int top = done; top < n; top += blockDim.x) {
      const int first = top + own_warp() * warp_size, r = smaller(top + threadIdx.x, n - 1);
      const bool exists = top + threadIdx.x < n;
      Column<S> row;
      if (first < n) row.load(t.from(r, done).transposed(), order);
      if (r >= done + side) prefetch(&t.at(r, done + side));
      const auto entry = [&](int k) { return select(t.conjugated, conjugate(row(k, 0)), row(k, 0)); };
      if (first == done) {
        const Divisor<S> divide(diagonal == Diagonal::stored ? t(r, r) : S(1));
        MANYMAT_UNROLL_BY(1)
        for (int c = 0; c < columns; ++c) {
          S x = b.at(r, c);
          each<side>([&](int k) {
            const S known = warp.from_row(divide(x), k);
            x = select(warp.p > k, minus_product(x, entry(k), known), x);
          });
          if (warp.p < side) solved(c, warp.p) = x = select(exists, divide(x), S(0));
          if (exists) check.add(b.at(r, c) = x);
        }
      }
      if (top == done) sync_block();
      if (first != done && exists) {
        MANYMAT_UNROLL_BY(1)
        for (int c = 0; c < columns; ++c) {
          S sums[2] = {b.at(r, c), S(0)};
          each<side>([&](int k) { sums[k % 2] = minus_product(sums[k % 2], entry(k), solved(c, k)); });
          b.at(r, c) = sums[0] + sums[1];
        }
      }
      sync_warp();
    }
    sync_block();
  }
  return !any_in_block(!check.passed());
}

}  // namespace manymat::kernel::blocked
