// A matrix as a value in registers, and what is done to it entry by entry.
#pragma once

#include "manymat/device/team.cuh"

namespace manymat::device {

// Laid out like cuComplex and std::complex. Its parts are `re` and `im`.
using kernel::Complex;

// Thread (p, q) of the owner has the entries (i·P + p, j·Q + q).
template <class S, int M, int N = M, class Owner = Thread>
struct Matrix {
  static_assert(M > 0 && N > 0, "manymat: a matrix in registers cannot be empty");
  static constexpr int own_rows = kernel::ceil_div(M, Owner::P), own_columns = kernel::ceil_div(N, Owner::Q);

  S entries[own_rows][own_columns];
  Owner owner{};

  MANYMAT_INLINE S& operator()(int row, int column = 0) { return entry(*this, row, column); }
  MANYMAT_INLINE const S& operator()(int row, int column = 0) const { return entry(*this, row, column); }

  // Calls f(row, column, entry) for this thread's entries.
  template <class F>
  MANYMAT_INLINE void each(const F& f) {
    each_own([&](int i, int j, int row, int column) { f(row, column, entries[i][j]); });
  }
  template <class F>
  MANYMAT_INLINE void each(const F& f) const {
    each_own([&](int i, int j, int row, int column) { f(row, column, entries[i][j]); });
  }

  friend MANYMAT_INLINE Matrix operator+(Matrix a, const Matrix& b) {
    each_own([&](int i, int j, int, int) { a.entries[i][j] = a.entries[i][j] + b.entries[i][j]; });
    return a;
  }
  friend MANYMAT_INLINE Matrix operator-(Matrix a) {
    a.each([](int, int, S& x) { x = -x; });
    return a;
  }
  friend MANYMAT_INLINE Matrix operator-(const Matrix& a, const Matrix& b) { return a + -b; }
  friend MANYMAT_INLINE Matrix operator*(Matrix a, S factor) {
    a.each([&](int, int, S& x) { x = x * factor; });
    return a;
  }
  friend MANYMAT_INLINE Matrix operator*(S factor, const Matrix& a) { return a * factor; }

 private:
  template <class Self>
  MANYMAT_INLINE static auto& entry(Self& self, int row, int column) {
    static_assert(Owner::size == 1, "manymat: a team's entries are reached through each()");
    return self.entries[row][column];
  }

  template <class F>
  MANYMAT_INLINE static void each_own(const F& f) {
    const kernel::Axis<Owner::P, M> rows{int(threadIdx.x % Owner::P), M};
    const kernel::Axis<Owner::Q, N> columns{int(threadIdx.x / Owner::P % Owner::Q), N};
    rows.each([&](int i) {
      columns.each([&](int j) {
        if (rows.exists(i) && columns.exists(j)) f(i, j, rows.index(i), columns.index(j));
      });
    });
  }
};

template <class S, int N, class Owner = Thread>
using Vector = Matrix<S, N, 1, Owner>;

// The matrix with the entries f(row, column).
template <int M, int N = M, class F, class Owner = Thread>
MANYMAT_INLINE auto generate(const F& f, Owner owner = {}) {
  const auto by_value = [&](int row, int column) { return f(row, column); };
  Matrix<decltype(by_value(0, 0)), M, N, Owner> a{{}, owner};
  a.each([&](int row, int column, auto& x) { x = by_value(row, column); });
  return a;
}

template <class S, int N, class Owner = Thread>
MANYMAT_INLINE Matrix<S, N, N, Owner> identity(Owner owner = {}) {
  return generate<N>([](int row, int column) { return row == column ? S(1) : S(0); }, owner);
}

// From and to packed rows. For another layout there are generate() and each().
template <int M, int N = M, class S, class Owner = Thread>
MANYMAT_INLINE Matrix<S, M, N, Owner> load(const S* from, Owner owner = {}) {
  return generate<M, N>([&](int row, int column) { return from[row * N + column]; }, owner);
}

template <class S, int M, int N, class Owner>
MANYMAT_INLINE void store(const Matrix<S, M, N, Owner>& a, S* to) {
  a.each([&](int row, int column, S x) { to[row * N + column] = x; });
}

}  // namespace manymat::device
