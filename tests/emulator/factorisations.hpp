// The textbook algorithms behind the emulated routines. They square and take reciprocals without care for the
// range, so that a caller who does not scale is found out.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "cuda/cublas.hpp"
#include "manymat/kernel/scalar.hpp"

namespace manymat::emulator {

using kernel::conjugate;
using kernel::real_part;

template <class S>
struct ColumnMajor {
  S* data;
  int rows, columns, pitch;

  ColumnMajor(const void* memory, int m, int n, int distance)
      : data(static_cast<S*>(const_cast<void*>(memory))), rows(m), columns(n), pitch(distance) {}

  bool is_valid() const { return rows >= 0 && columns >= 0 && pitch >= std::max(rows, 1); }
  S& operator()(int row, int column) const { return data[row + kernel::Long{column} * pitch]; }
};

// Of a square matrix, in place.
template <class S>
void adjoin(ColumnMajor<S> a) {
  for (int c = 0; c < a.columns; ++c)
    for (int r = 0; r <= c; ++r) a(r, c) = conjugate(std::exchange(a(c, r), conjugate(a(r, c))));
}

// Gives `info`. A NaN passes for positive.
template <class S>
int factorise_positive(ColumnMajor<S> a) {
  for (int k = 0; k < a.rows; ++k) {
    if (real_part(a(k, k)) <= 0) return k + 1;
    const auto root = std::sqrt(real_part(a(k, k)));
    a(k, k) = S(root);
    for (int r = k + 1; r < a.rows; ++r) a(r, k) = a(r, k) * (1 / root);
    for (int c = k + 1; c < a.rows; ++c)
      for (int r = c; r < a.rows; ++r) a(r, c) = a(r, c) - a(r, k) * conjugate(a(c, k));
  }
  return 0;
}

template <class S>
int eliminate(ColumnMajor<S> a, int* pivots) {
  int info = 0;
  for (int k = 0; k < std::min(a.rows, a.columns); ++k) {
    int best = k;
    for (int r = k; r < a.rows; ++r)
      if (kernel::sum_of_parts(a(r, k)) > kernel::sum_of_parts(a(best, k))) best = r;
    pivots[k] = best + 1;
    for (int c = 0; c < a.columns; ++c) std::swap(a(k, c), a(best, c));
    if (kernel::is_zero(a(k, k))) {
      if (info == 0) info = k + 1;
      continue;
    }
    const S inverse = kernel::Divisor<S>(a(k, k))(S(1));
    for (int r = k + 1; r < a.rows; ++r) a(r, k) = a(r, k) * inverse;
    for (int c = k + 1; c < a.columns; ++c)
      for (int r = k + 1; r < a.rows; ++r) a(r, c) = a(r, c) - a(r, k) * a(k, c);
  }
  return info;
}

// Applies I - tau v vᴴ to the columns after k, where v is 1 and then what lies below (k, k).
template <class S>
void reflect(ColumnMajor<S> a, int k, S tau) {
  for (int c = k + 1; c < a.columns; ++c) {
    S sum = a(k, c);
    for (int r = k + 1; r < a.rows; ++r) sum = sum + conjugate(a(r, k)) * a(r, c);
    sum = sum * tau;
    a(k, c) = a(k, c) - sum;
    for (int r = k + 1; r < a.rows; ++r) a(r, c) = a(r, c) - a(r, k) * sum;
  }
}

template <class S>
void triangularise(ColumnMajor<S> a, S* tau) {
  for (int k = 0; k < std::min(a.rows, a.columns); ++k) {
    kernel::RealOf<S> below = 0;
    for (int r = k + 1; r < a.rows; ++r) below += kernel::squared_modulus(a(r, k));
    tau[k] = S(0);
    if (below < kernel::FormatOf<S>::least_normal / kernel::FormatOf<S>::epsilon) continue;
    const auto beta = -std::copysign(std::sqrt(below + kernel::squared_modulus(a(k, k))), real_part(a(k, k)));
    tau[k] = (S(beta) - a(k, k)) * (1 / beta);
    const S inverse = kernel::inverse_near_one(a(k, k) - S(beta));
    for (int r = k + 1; r < a.rows; ++r) a(r, k) = a(r, k) * inverse;
    a(k, k) = S(beta);
    reflect(a, k, conjugate(tau[k]));
  }
}

template <class S>
void generate_q(ColumnMajor<S> a, int steps, const S* tau) {
  for (int k = a.columns - 1; k >= 0; --k) {
    const S scalar = k < steps ? tau[k] : S(0);
    if (k < steps) reflect(a, k, scalar);
    for (int r = 0; r < a.rows; ++r)
      a(r, k) = r == k ? S(1) - scalar : r > k && k < steps ? -(a(r, k) * scalar) : S(0);
  }
}

template <class S>
void substitute(cuda::abi::Half half, cuda::abi::BlasView view, cuda::abi::Diagonal diagonal,
                ColumnMajor<S> a, ColumnMajor<S> b) {
  using cuda::abi::BlasView;
  const auto entry = [&](int r, int c) {
    return view == BlasView::plain ? a(r, c) : view == BlasView::adjoint ? conjugate(a(c, r)) : a(c, r);
  };
  const bool is_forward = (half == cuda::abi::Half::lower) == (view == BlasView::plain);
  const int n = a.rows;
  for (int turn = 0; turn < n; ++turn) {
    const int k = is_forward ? turn : n - 1 - turn;
    const S inverse = diagonal == cuda::abi::Diagonal::unit ? S(1) : kernel::Divisor<S>(entry(k, k))(S(1));
    for (int c = 0; c < b.columns; ++c) {
      const S x = b(k, c) = b(k, c) * inverse;
      for (int r = is_forward ? k + 1 : 0; r < (is_forward ? n : k); ++r) b(r, c) = b(r, c) - entry(r, k) * x;
    }
  }
}

}  // namespace manymat::emulator
