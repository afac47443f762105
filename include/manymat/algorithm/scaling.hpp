// Scaling by powers of two, which is exact, and keeps an iteration away from both ends of the range.
#pragma once

#include "manymat/kernel/lines.hpp"
#include "manymat/kernel/verdict.hpp"

namespace manymat::kernel {

// Multiplies by 2^exponent. Two factors reach from the least subnormal to overflow, and only the last rounds.
template <class Real>
class PowerOfTwo {
  using Index = IndexOf<Real>;

 public:
  MANYMAT_INLINE explicit PowerOfTwo(Index exponent)
      : first_(power_of_two_like(Real(0), clamped(exponent - clamped(exponent)))),
        last_(power_of_two_like(Real(0), clamped(exponent))) {}

  template <class S>
  MANYMAT_INLINE S operator()(S x) const {
    return (x * first_) * last_;
  }

 private:
  MANYMAT_INLINE static Index clamped(Index x) {
    constexpr int reach = FormatOf<Real>::bias - 1;
    return maximum(minimum(x, Index(reach)), Index(-reach));
  }

  Real first_, last_;
};

// The power of two that brings a magnitude into [1, 4), even a subnormal one.
template <class Real>
MANYMAT_INLINE IndexOf<Real> unit_exponent(Real magnitude) {
  const Real scale = unit_scale(magnitude);
  return exponent_of(scale) + exponent_of(unit_scale(magnitude * scale));
}

// The largest part of x, or infinity if x is not finite.
template <class S>
MANYMAT_INLINE RealOf<S> size_or_infinity(S x) {
  return select(is_finite(x), largest_part(x), RealOf<S>(infinity<LaneOf<S>>()));
}

// Scales a matrix's entries so that the largest is near 2^target. One that is not finite is reported and
// becomes zero, so that no iteration meets it.
template <class S>
struct Normalisation {
  using Index = IndexOf<S>;

  MaskOf<S> finite;
  Index exponent;
  PowerOfTwo<RealOf<S>> scaled;

  MANYMAT_INLINE Normalisation(RealOf<S> largest, Verdict<S>& verdict, int target = 0)
      : finite(is_finite(largest)),
        exponent(minimum(unit_exponent(largest) + Index(target), Index(2 * FormatOf<S>::bias - 2))),
        scaled(exponent) {
    verdict.finite = verdict.finite & finite;
  }

  MANYMAT_INLINE S operator()(S entry) const { return select(finite, scaled(entry), S(0)); }
};

// Returns the exponent that it took. Ends with a sync().
template <class Team, class View, class S = typename View::Element>
MANYMAT_INLINE IndexOf<S> normalise(Team team, View a, int rows, int columns, RealOf<S>* spare,
                                    Verdict<S>& verdict, int target = 0) {
  const RealOf<S> largest = reduce(
      team, rows, columns, spare, [&](int r, int c) { return size_or_infinity(a(r, c)); }, Largest{});
  const Normalisation<S> normalised(largest, verdict, target);
  for (int c = team.q; c < columns; c += Team::Q)
    pipelined<S, Team::P>(
        team.p, rows, [&](int r) { return a(r, c); }, [&](int r, S entry) { a(r, c) = normalised(entry); });
  team.sync();
  return normalised.exponent;
}

// Below this a sum of squares has lost digits to underflow. Beside a matrix near 1 its root counts for
// nothing.
template <class S>
MANYMAT_INLINE RealOf<S> least_square() {
  return RealOf<S>(FormatOf<S>::least_normal / FormatOf<S>::epsilon);
}

}  // namespace manymat::kernel
