// The few square matrices that a polynomial is built from. Products go to the one that is called `sum`:
//
//   subtract<A, B, Afresh>()  sum = sum - A B, or afresh -A B. The team is in step before and after.
//   keep<K>(), take<K>()      K becomes the sum, or the sum K. The other is then unspecified.
//   map<Reads, Writes>(f)     calls f(entries, is on the diagonal) at each place, in the thread that has it.
//                             Reads and Writes have a bit for each matrix.
//   go_home()                 matrix 0 lies where it began again, and is unspecified.
#pragma once

#include "manymat/kernel/lines.hpp"

namespace manymat::kernel {

inline constexpr int sum_matrix = 3, most_powers = 5;

template <int... Numbers>
inline constexpr unsigned matrices = ((1U << Numbers) | ... | 0U);

template <unsigned Set, class F>
MANYMAT_INLINE void each_matrix(const F& f) {
  each_constant<most_powers>([&](auto number) {
    if constexpr ((Set >> decltype(number)::value & 1) != 0) f(decltype(number)::value);
  });
}

// Three matrices in their slots, and the sum in the registers of `Sums`.
template <class Team, class Sums, class Slot>
class PowersOnChip {
 public:
  using Scalar = typename Slot::Element;
  static constexpr int count = 4;

  MANYMAT_INLINE PowersOnChip(Team team, int n, Slot first, Slot second, Slot third)
      : team_(team), n_(n), slots_{first, second, third}, sums_(team) {}

  template <int A, int B, bool Afresh>
  MANYMAT_INLINE void subtract() {
    if constexpr (Afresh) each<Sums::count>([&](int e) { sums_.at[e] = Scalar(0); });
    team_.sync();
    sums_.subtract(slots_[A], slots_[B], n_);
    team_.sync();
  }

  template <int K>
  MANYMAT_INLINE void keep() {
    map<matrices<sum_matrix>, matrices<K>>([](Scalar* x, bool) { x[K] = x[sum_matrix]; });
  }

  template <int K>
  MANYMAT_INLINE void take() {
    map<matrices<K>, matrices<sum_matrix>>([](Scalar* x, bool) { x[sum_matrix] = x[K]; });
  }

  // A run's loads come before its stores, so that each kind merges into one instruction.
  template <unsigned Reads, unsigned Writes, class F>
  MANYMAT_INLINE void map(const F& f) {
    constexpr unsigned in_slots = matrices<0, 1, 2>;
    sums_.each_run([&](Scalar* sums, int r, int c) {
      Scalar x[Sums::run][most_powers];
      each<Sums::run>([&](int e) {
        each_matrix<Reads & in_slots>([&](int k) { x[e][k] = (&slots_[k](r, c))[e]; });
        if constexpr ((Reads & ~in_slots) != 0) x[e][sum_matrix] = sums[e];
        f(x[e], r == c + e);
        if constexpr ((Writes & ~in_slots) != 0) sums[e] = x[e][sum_matrix];
      });
      each_matrix<Writes & in_slots>(
          [&](int k) { each<Sums::run>([&](int e) { (&slots_[k](r, c))[e] = x[e][k]; }); });
    });
  }

  MANYMAT_INLINE void go_home() {}

 private:
  Team team_;
  int n_;
  Slot slots_[3];
  Sums sums_;
};

// All of them in memory, where they change places without a copy. `Means` has subtract(sum, a, b, afresh),
// and each_entry<matrices read>(n, load, use).
template <class Means, class S>
class PowersInMemory {
 public:
  using Scalar = S;
  static constexpr int count = most_powers;

  MANYMAT_INLINE PowersInMemory(Means means, const Matrix<S> (&all)[count]) : means_(means), home_(all[0]) {
    each<count>([&](int k) { at_[k] = all[k]; });
  }

  template <int A, int B, bool Afresh>
  MANYMAT_INLINE void subtract() {
    means_.subtract(at_[sum_matrix], at_[A], at_[B], Afresh);
  }

  template <int K>
  MANYMAT_INLINE void keep() {
    const Matrix<S> other = at_[K];
    at_[K] = at_[sum_matrix];
    at_[sum_matrix] = other;
  }

  template <int K>
  MANYMAT_INLINE void take() {
    keep<K>();
  }

  template <unsigned Reads, unsigned Writes, class F>
  MANYMAT_INLINE void map(const F& f) {
    constexpr int read = (Reads & 1) + (Reads >> 1 & 1) + (Reads >> 2 & 1) + (Reads >> 3 & 1) + (Reads >> 4);
    means_.template each_entry<read>(
        home_.rows,
        [&](int r, int c) {
          Held<S, count> x{};
          each_matrix<Reads>([&](int k) { x.at[k] = at_[k](r, c); });
          return x;
        },
        [&](int r, int c, Held<S, count> x) {
          f(x.at, r == c);
          each_matrix<Writes>([&](int k) { at_[k](r, c) = x.at[k]; });
        });
  }

  MANYMAT_INLINE void go_home() { at_[0] = home_; }

 private:
  Means means_;
  Matrix<S> home_, at_[count];
};

}  // namespace manymat::kernel
