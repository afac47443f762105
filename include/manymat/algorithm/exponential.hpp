// exp(A) = T(A / 2ˢ) squared s times, for a Taylor polynomial T and each matrix's own s. Norms are
// Frobenius's, which threads can sum in any layout.
#pragma once

#include "manymat/algorithm/powers.hpp"
#include "manymat/algorithm/scaling.hpp"
#include "manymat/algorithm/taylor.hpp"

namespace manymat::kernel {

// Products are subtracted, so the even powers, N and T are all held negated.
template <class Team, class Powers, class Partials>
class Exponential {
  using S = typename Powers::Scalar;
  using Real = RealOf<S>;
  using Lane = LaneOf<S>;
  using Index = IndexOf<S>;
  using Mask = MaskOf<S>;
  static constexpr int sum = sum_matrix, bias = FormatOf<S>::bias;
  static constexpr bool is_single = sizeof(Lane) == 4, is_long = !is_single && Powers::count > 4;
  using Polynomial = Taylor<is_long>;

  // log₂ of the norms up to which the powers' norms, and a square, cannot overflow.
  static constexpr int safe_for_powers = is_single ? 19 : 80, safe_for_square = bias / 2 - 3;

 public:
  // `partials` has a real for each warp that has entries.
  MANYMAT_INLINE Exponential(Team team, Powers& powers, Partials partials)
      : team_(team), powers_(powers), partials_(partials) {}

  // Of matrix 0, in its place. The team must sync() before it reads that.
  MANYMAT_INLINE void run(Verdict<S>& verdict) {
    Real squared = squares<0>();
    // Below this norm nothing can overflow. Above it, what is done changes only a matrix that needs it.
    constexpr int tame = bias / 2;
    const bool is_wild = team_.anywhere(!(squared <= Real(tame * tame)));
    Index halvings(0);
    if (is_wild) {
      const Mask finite = measure<0>(halvings);
      verdict.finite = verdict.finite & finite;
      halvings = maximum(halvings - Index(safe_for_powers), Index(0));
      const PowerOfTwo<Real> scaled(-halvings);
      powers_.template map<matrices<0>, matrices<0>>(
          [&](S* x, bool) { x[0] = select(finite, scaled(x[0]), S(0)); });
      squared = squares<0>();
    }

    const Index more = Index(nearest_whole(Polynomial::excess(raise(squared).at) + Real(0.5)));
    const Index squarings = maximum(halvings + maximum(more, Index(-safe_for_powers)), Index(0));
    evaluate(halvings - squarings);
    square(squarings, is_wild);
  }

 private:
  MANYMAT_INLINE Real total(Real own) const {
    if constexpr (Team::size > 1)
      own = kernel::Team<smaller(Team::size, warp_size), 1>(team_.rank).sum_over_rows(own);
    if constexpr (Team::size > warp_size) {
      const int warps = smaller(Team::size / warp_size, partials_.columns);
      team_.sync();
      if (team_.rank % warp_size == 0 && team_.warp < warps) partials_[team_.warp] = own;
      team_.sync();
      own = Real(0);
      each_in_line(0, warps, [&](int warp) { own = own + partials_[warp]; });
    }
    return own;
  }

  template <int K>
  MANYMAT_INLINE Real squares(Lane scale = 1) {
    Real own(0);
    powers_.template map<matrices<K>, 0>(
        [&](S* x, bool) { own = own + squared_modulus(x[K] * Real(scale)); });
    return total(own);
  }

  // Finds log₂ of a norm however large, to the nearest whole number; a small one comes out just below
  // safe_for_powers. Says whether the matrix is finite.
  template <int K>
  MANYMAT_INLINE Mask measure(Index& exponent) {
    constexpr int shift = is_single ? 80 : 560;
    const Real squared = squares<K>(power_of_two<Lane>(-shift));
    const Mask finite = is_finite(squared);
    const Real twice = Real(exponent_of(select(finite, squared, Real(0))));
    exponent = Index(nearest_whole(twice * Real(0.5))) + Index(shift);
    return finite;
  }

  // log₂ √x, to within 0.05.
  MANYMAT_INLINE static Real rough_log(Real squared) {
    const Real scale = unit_scale(squared);
    return (squared * scale - Real(exponent_of(scale) + Index(1))) * Real(0.5);
  }

  // Leaves the powers in matrices 0, 1 and 2, the highest in the sum, and returns log₂ of their norms.
  MANYMAT_INLINE Held<Real, 4> raise(Real squared) {
    Held<Real, 4> logs{{rough_log(squared), Real(0), Real(0), Real(0)}};
    powers_.template subtract<0, 0, true>();
    logs.at[1] = rough_log(squares<sum>());
    powers_.template keep<1>();
    powers_.template subtract<0, 1, true>();
    logs.at[2] = rough_log(squares<sum>());
    if constexpr (is_long) {
      powers_.template keep<2>();
      powers_.template subtract<2, 2, true>();
      logs.at[3] = rough_log(squares<sum>());
    }
    return logs;
  }

  // Leaves -T(2^exponent A) in the sum.
  MANYMAT_INLINE void evaluate(Index exponent) {
    constexpr int count = Polynomial::powers, right = is_long ? 4 : 0;
    const Real t = PowerOfTwo<Real>(exponent)(Real(1)), cube = t * t * t;
    const Real scales[] = {t, -(t * t), cube, -(cube * cube)};
    powers_
        .template map<is_long ? matrices<0, 1, 2, sum> : matrices<0, 1, sum>, matrices<0, 1, 2, sum, right>>(
            [&](S* x, bool is_diagonal) {
              S terms[count];
              each<count>([&](int k) { terms[k] = x[k + 1 == count ? sum : k] * scales[k]; });
              x[0] = combine<Combination::left, 1>(terms, is_diagonal);
              if constexpr (is_long) x[right] = combine<Combination::right, 1>(terms, is_diagonal);
              x[1] = combine<Combination::factor, -1>(terms, is_diagonal);
              x[2] = combine<Combination::outer, -1>(terms, is_diagonal);
              x[sum] = combine<Combination::inner, -1>(terms, is_diagonal);
            });
    powers_.template subtract<0, right, false>();
    powers_.template map<matrices<1, sum>, matrices<1>>([](S* x, bool) { x[1] = x[1] + x[sum]; });
    powers_.template keep<0>();
    powers_.template take<2>();
    powers_.template subtract<1, 0, false>();
  }

  template <Combination Of, int Sign, int Count>
  MANYMAT_INLINE static S combine(const S (&terms)[Count], bool is_diagonal) {
    constexpr Lane constant = Sign * Polynomial::coefficient(Of, 0);
    S value = S(Real(is_diagonal ? constant : Lane(0)));
    each_constant<Count>([&](auto number) {
      constexpr Lane coefficient = Sign * Polynomial::coefficient(Of, Count - decltype(number)::value);
      if constexpr (coefficient != 0) value = value + terms[Count - 1 - number.value] * Real(coefficient);
    });
    return value;
  }

  // Infinities would square to NaN. So a square that overflows is done again with a power of two kept apart,
  // and is the last: where more were due, that power is past the range.
  MANYMAT_INLINE void square(Index left, bool is_wild) {
    Index apart(0), exponent(0);
    MANYMAT_UNROLL_BY(1)
    for (; team_.anywhere(left > Index(0)); left = left - Index(1)) {
      powers_.template keep<0>();
      powers_.template subtract<0, 0, true>();
      Mask overflows = false;
      if (is_wild) overflows = (!measure<sum>(exponent)) & (left > Index(0));
      if (const Mask stays = overflows | (left <= Index(0)); any(stays))
        powers_.template map<matrices<0, sum>, matrices<sum>>(
            [&](S* x, bool) { x[sum] = select(stays, x[0], x[sum]); });
      if (!is_wild || !team_.anywhere(overflows)) continue;
      measure<sum>(exponent);
      exponent = select(overflows, exponent - Index(safe_for_square), Index(0));
      const PowerOfTwo<Real> scaled(-exponent);
      powers_.template map<matrices<sum>, matrices<sum>>([&](S* x, bool) { x[sum] = scaled(x[sum]); });
      apart = select(overflows, select(left > Index(1), Index(2 * bias), exponent + exponent), apart);
      left = select(overflows, Index(2), left);
    }
    const PowerOfTwo<Real> unscaled(apart);
    powers_.go_home();
    powers_.template map<matrices<sum>, matrices<0>>([&](S* x, bool) { x[0] = S(0) - unscaled(x[sum]); });
  }

  Team team_;
  Powers& powers_;
  Partials partials_;
};

}  // namespace manymat::kernel
