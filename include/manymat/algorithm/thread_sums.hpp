// A thread's share of an N x N product, which stays in its registers from one product to the next.
#pragma once

#include "manymat/kernel/team.hpp"

namespace manymat::kernel {

// The most neighbours in a row that one load fetches, and that divide both of these.
MANYMAT_ANYWHERE int run_length(int element_bytes, int extent, int own) {
  int run = larger(1, 16 / element_bytes);
  while ((extent | own) % run != 0) run /= 2;
  return run;
}

// Rows are dealt out cyclically, and columns so in runs. Threads past the edge repeat the last.
template <class Team, class S, int N>
class ThreadSums {
  static constexpr int P = Team::P, Q = Team::Q, rows = ceil_div(N, P), columns = ceil_div(N, Q);

 public:
  static constexpr int count = rows * columns, run = run_length(sizeof(S), N, columns);

  S at[count];

  MANYMAT_INLINE explicit ThreadSums(Team team) : team_(team) {}

  // Calls f(sums, row, first column).
  template <class F>
  MANYMAT_INLINE void each_run(const F& f) {
    each<rows>([&](int i) {
      each<columns / run>([&](int j) {
        if (has_row(i) && has_run(j)) f(at + i * columns + j * run, row(i), column(j));
      });
    });
  }

  // Both are zero past n.
  template <class Slot>
  MANYMAT_INLINE void subtract(Slot a, Slot b, int n) {
    constexpr bool is_short = N * count * (is_complex<S> ? 4 : 1) <= 256;
    constexpr int depth = is_short ? N : larger(count > 16 ? 1 : 2, 16 / int(sizeof(S)));
    const S *lefts[rows], *tops[columns / run];
    each<rows>([&](int i) { lefts[i] = &a(has_row(i) ? row(i) : N - 1, 0); });
    each<columns / run>([&](int j) { tops[j] = &b(0, has_run(j) ? column(j) : N - run); });
    const auto subtract_term = [&](int k) {
      each<rows>([&](int i) {
        each<columns>([&](int j) {
          S& sum = at[i * columns + j];
          sum = minus_product(sum, lefts[i][k], tops[j / run][k * b.pitch + j % run]);
        });
      });
    };
    const int whole = is_short ? N : N % depth == 0 ? n : N / depth * depth;
    MANYMAT_UNROLL_BY(1)
    for (int k = 0; k < whole; k += depth) each<depth>([&](int term) { subtract_term(k + term); });
    each<depth>(0, N % depth, [&](int term) { subtract_term(N / depth * depth + term); });
  }

 private:
  MANYMAT_INLINE int row(int i) const { return i * P + team_.p; }
  MANYMAT_INLINE int column(int j) const { return (j * Q + team_.q) * run; }
  MANYMAT_INLINE bool has_row(int i) const { return (i + 1) * P <= N || row(i) < N; }
  MANYMAT_INLINE bool has_run(int j) const { return (j + 1) * Q * run <= N || column(j) < N; }

  Team team_;
};

}  // namespace manymat::kernel
