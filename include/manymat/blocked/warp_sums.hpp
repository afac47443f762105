// As ThreadSums, for the float64 tensor cores: each warp has a rectangle of the product.
#pragma once

#include "manymat/blocked/warp_product.hpp"

namespace manymat::kernel::blocked {

template <class Team, class S, int N>
class WarpSums {
  static constexpr int warps = larger(1, Team::size / warp_size);
  static constexpr int down = warps >= 16 ? 4 : warps >= 4 ? 2 : 1, across = warps / down;
  // In squares of 8 x 8.
  static constexpr int rows = 2 * ceil_div(N, 16 * down), columns = ceil_div(N, 8 * across);

#if defined(MANYMAT_EMULATOR)
  static constexpr bool is_available = true;  // by shuffles, so that the layout is tested
#else
  static constexpr bool is_available = has_tensor_cores;
#endif

 public:
  static constexpr int count = rows * columns * 2, run = 2;
  // The cores are twice as fast, so make up for some idle squares.
  static constexpr bool is_quicker = is_available && sizeof(RealOf<S>) == 8 && Team::size >= warp_size &&
                                     N % 8 == 0 && 2 * count * Team::size <= 3 * N * N;

  S at[count];

  // Rows lie an odd number of vectors apart. So neighbouring groups take rows that are four apart, and a lane
  // takes two neighbouring terms: then no two lanes of a load meet in a bank.
  MANYMAT_INLINE explicit WarpSums(Team team)
      : group_(team.rank % warp_size / 4),
        pair_(team.rank % 4 * 2),
        top_(team.warp % down * rows * 8),
        left_(team.warp / down * columns * 8) {}

  template <class F>
  MANYMAT_INLINE void each_run(const F& f) {
    each<rows>([&](int i) {
      each<columns>([&](int j) {
        if (has_row(i) && has_column(j)) f(at + (i * columns + j) * 2, row(i), left_ + 8 * j + pair_);
      });
    });
  }

  template <class Slot>
  MANYMAT_INLINE void subtract(Slot a, Slot b, int n) {
    const S *lefts[rows], *tops[columns];
    each<rows>([&](int i) { lefts[i] = &a(has_row(i) ? row(i) : 0, pair_); });
    each<columns>([&](int j) { tops[j] = &b(pair_, (has_column(j) ? left_ + 8 * j : 0) + group_); });
    S sums[rows][columns][2];
    each<count>([&](int e) { sums[e / 2 / columns][e / 2 % columns][e % 2] = at[e]; });
    MANYMAT_UNROLL_BY(1)
    for (int k = 0; k < n; k += 8)
      each<2>([&](int term) {
        S x[rows], y[columns];
        each<rows>([&](int i) { x[i] = -lefts[i][k + term]; });
        each<columns>([&](int j) { y[j] = tops[j][(k + term) * b.pitch]; });
        add_four_terms(sums, x, y, [](int) { return true; });
      });
    each<count>([&](int e) { at[e] = sums[e / 2 / columns][e / 2 % columns][e % 2]; });
  }

 private:
  MANYMAT_INLINE int row(int i) const { return top_ + 8 * i + group_ % 2 * 4 + group_ / 2; }
  MANYMAT_INLINE bool has_row(int i) const { return ((down - 1) * rows + i) * 8 < N || top_ + 8 * i < N; }
  MANYMAT_INLINE bool has_column(int j) const {
    return ((across - 1) * columns + j) * 8 < N || left_ + 8 * j < N;
  }

  int group_, pair_, top_, left_;
};

}  // namespace manymat::kernel::blocked
