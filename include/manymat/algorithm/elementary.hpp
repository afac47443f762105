// Roots, powers and exponentials of reals, for threads and lanes alike. They come as mantissa·2^exponent, so
// nothing overflows on the way.
#pragma once

#include "manymat/algorithm/determinant.hpp"

namespace manymat::kernel {

// A determinant is such a number, and knows its logarithm.
template <class Real>
using Unbounded = Determinant<Real>;

// x·2^exponent, with a mantissa in [1, 2) unless x is zero.
template <class Real>
MANYMAT_INLINE Unbounded<Real> unbounded(Real x, IndexOf<Real> exponent) {
  Unbounded<Real> number{Real(1), exponent};
  number.multiply(x);
  return number;
}

template <class Real>
MANYMAT_INLINE Unbounded<Real> root_of(Unbounded<Real> x) {
  using Index = IndexOf<Real>;
  const Index half = Index(nearest_whole(Real(x.exponent) * Real(0.5) - Real(0.25)));
  return {square_root(select(half + half == x.exponent, x.mantissa, x.mantissa + x.mantissa)), half};
}

namespace detail {

// Beyond this, an exponential is far outside every type's range.
template <class Real>
MANYMAT_INLINE Real within_reach(Real x) {
  return maximum(minimum(x, Real(8192)), Real(-8192));
}

}  // namespace detail

template <class Real>
MANYMAT_INLINE Unbounded<Real> exponential_of(Real x) {
  using Lane = LaneOf<Real>;
  // ln 2 in two parts, of which the first is short enough for its multiples to be exact.
  constexpr Lane high = 0.693359375, low = -2.1219444005469058e-4;
  constexpr int degree = sizeof(Lane) == 4 ? 7 : 13;
  x = detail::within_reach(x);
  const Real twos = nearest_whole(x * Real(Lane(1.4426950408889634)));
  const Real rest = (x - twos * Real(high)) - twos * Real(low);
  // degree!·e^rest by Horner's rule, with |rest| < 0.35
  Real sum(1);
  Lane coefficient = 1;
  each<degree>([&](int term) { sum = sum * rest + Real(coefficient *= Lane(degree - term)); });
  return {sum / Real(coefficient), IndexOf<Real>(twos)};
}

// For x = m 2ᵉ above zero: 2^(p e) exp(p ln m), so that the error does not grow with e.
template <class Real>
MANYMAT_INLINE Unbounded<Real> power_of(Unbounded<Real> x, Real p) {
  using Lane = LaneOf<Real>;
  const MaskOf<Real> halves = x.mantissa > Real(Lane(1.4142135623730951));
  const Real e = Real(x.exponent) + select(halves, Real(1), Real(0));
  const Real logarithm = Unbounded<Real>{select(halves, x.mantissa * Real(0.5), x.mantissa)}.logarithm();
  p = select(is_zero(e), p, detail::within_reach(p));
  const Real twos = nearest_whole(p * e);
  Unbounded<Real> power = exponential_of(p * logarithm + (p * e - twos) * Real(Lane(0.6931471805599453)));
  power.exponent = power.exponent + IndexOf<Real>(twos);
  return power;
}

}  // namespace manymat::kernel
