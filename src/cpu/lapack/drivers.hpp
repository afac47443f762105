// What the calls of LAPACK's orthogonal factorisations share.
#pragma once

#include <climits>
#include <cmath>

#include "cpu/lapack/adapter.hpp"
#include "manymat/kernel/lines.hpp"

namespace manymat::cpu::lapack {

// Runs the kernels' own routines on one matrix.
using Alone = kernel::Team<1, 1>;

// The matrix that a buffer holds by columns.
template <class T>
kernel::Strided<T> by_columns(Matrix<T> buffer) {
  return kernel::strided(buffer).transposed();
}

// The answer to a workspace query is a floating-point number, which may have been rounded down.
template <class U>
int length_from(U answer) {
  return int(std::min<double>(kernel::real_part(answer) * (1 + 0x1p-22) + 1, INT_MAX));
}

// Calls routine(work, length) to ask for the length, and again to run with that many entries and `more`.
template <class T, class F>
void with_workspace(Entry<T>& entry, const F& routine, int more = 0) {
  T answer(0);
  routine(&answer, -1);
  const Matrix<T> work = entry.take(1, std::min(length_from(answer), INT_MAX - more) + more);
  routine(work.data, work.columns);
}

// Brings the largest entry near 1, or if it is large near 2^ceiling, where it is far from 1, and gives the
// factor.
template <class T>
kernel::RealOf<T> scale_if_extreme(Matrix<T> a, Part part, int ceiling = 0) {
  using Real = kernel::RealOf<T>;
  const auto each = [&](const auto& f) {
    for (int r = 0; r < a.rows; ++r) {
      const auto [from, to] = columns_of(part, r, r + 1, a.columns);
      for (int c = from; c < to; ++c) f(a(r, c));
    }
  };
  Real largest = 0;
  each([&](T x) { largest = std::max(largest, kernel::largest_part(x)); });
  if (largest > Real(0x1p-20) && largest < Real(0x1p20)) return 1;
  const Real factor = std::ldexp(kernel::unit_scale(largest), largest > 1 ? ceiling : 0);
  each([&](T& x) { x = x * factor; });
  return factor;
}

}  // namespace manymat::cpu::lapack
