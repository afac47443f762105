// A function of a Hermitian matrix's eigenvalues, and its domain.
#pragma once

#include "manymat/algorithm/elementary.hpp"
#include "manymat/algorithm/rotation.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel {

enum class Function : unsigned char { root, logarithm, exponential, power };

// A negative `rtol` is none. With `own_powers`, each matrix has its own in the place of `power`.
MANYMAT_ANYWHERE Options function_options(Function function, double power, bool own_powers, double rtol) {
  return {own_powers, {power, 0}, {double(function), 0}, rtol};
}

// bands.d has 2^exponent times the eigenvalues. Leaves f(λ) / 2ᵉ in bands.e, and returns e, which is zero
// unless a sum of them could overflow. NaN is no failure here. Ends with a sync().
template <class Team, class Real, class S, class Index = IndexOf<S>>
MANYMAT_INLINE Index apply_function(Team team, const Options& options, const Real* own_power,
                                    Bands<Real> bands, int n, IndexOf<S> exponent, Verdict<S>& verdict) {
  using Lane = LaneOf<S>;
  using Mask = MaskOf<S>;
  const auto function = Function(int(options.beta[0]));
  const bool cuts = options.rtol >= 0;
  Real p = options.flag ? *own_power : Real(Lane(options.alpha[0]));
  verdict.finite = verdict.finite & is_finite(p);
  p = select(is_finite(p), p, Real(1));

  Real least = bands.d[0], most = least;
  each_in_line(1, n, [&](int k) { least = minimum(bands.d[k], least), most = maximum(bands.d[k], most); });
  const Real norm = maximum(-least, most), rounding = norm * Real(Lane(n) * FormatOf<S>::epsilon);
  const Mask needs_definite = Mask(function == Function::logarithm) | (Mask(!cuts) & (p < Real(0)));
  if (function != Function::exponential)
    verdict.fail_if((least < rounding * Real(-10)) | (needs_definite & (least <= rounding)), out_of_domain);
  verdict.fail_if(norm > Real(FormatOf<S>::largest), out_of_domain);

  const Real cutoff = cuts ? most * Real(Lane(options.rtol)) : Real(0);
  MANYMAT_UNROLL_BY(1)
  for (int k = team.rank; k < n; k += Team::size) {
    const Mask counts = bands.d[k] > cutoff;
    Unbounded<Real> value;
    if (function == Function::exponential) {
      // Far past overflow only the differences count: they decide the signs of the infinities.
      const PowerOfTwo<Real> unscaled(-exponent);
      const Real far(4096);
      value = exponential_of(
          select(unscaled(most) > far, unscaled(bands.d[k] - most) + far, unscaled(bands.d[k])));
    } else {
      const Unbounded<Real> given = unbounded(select(counts, bands.d[k], Real(1)), -exponent);
      value = function == Function::root    ? root_of(given)
              : function == Function::power ? power_of(given, p)
                                            : Unbounded<Real>{given.logarithm()};
      // 0⁰ = 1
      value = {select(counts, value.mantissa, select(Mask(!cuts) & is_zero(p), Real(1), Real(0))),
               select(counts, value.exponent, Index(0))};
    }
    bands.e[k] = value.mantissa;
    bands.spare[k] = Real(value.exponent);
  }
  team.sync();

  const Real room(FormatOf<S>::bias - 3);
  Real highest = room;
  each_in_line(0, n, [&](int k) { highest = maximum(bands.spare[k], highest); });
  const Real apart = highest - room;
  team.share(n, [&](int k) {
    bands.e[k] = Unbounded<Real>{bands.e[k], Index(bands.spare[k] - apart)}.value();
  });
  team.sync();
  return Index(apart);
}

}  // namespace manymat::kernel
