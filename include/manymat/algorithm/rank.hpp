// What singular values, of either sign, say about a matrix's rank and condition.
#pragma once

#include "manymat/kernel/lines.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel {

// How many singular values exceed rtol times the largest, and that bound.
template <class Real>
struct Rank {
  Real cutoff;
  IndexOf<Real> count;

  MANYMAT_INLINE Rank(const Real* values, int n, Real rtol) : cutoff(0), count(0) {
    using Index = IndexOf<Real>;
    each_in_line(0, n, [&](int i) { cutoff = maximum(absolute(values[i]), cutoff); });
    cutoff = cutoff * rtol;
    each_in_line(0, n, [&](int i) { count = count + select(keeps(values[i]), Index(1), Index(0)); });
  }

  MANYMAT_INLINE MaskOf<Real> keeps(Real value) const { return absolute(value) > cutoff; }
  MANYMAT_INLINE Real inverse(Real value) const { return select(keeps(value), Real(1) / value, Real(0)); }
};

// The matrix's own rtol if the flag says that it has one, else the call's.
template <class S, class Real = RealOf<S>>
MANYMAT_INLINE Real tolerance_of(const Options& options, const RealOf<S>* own, Verdict<S>& verdict) {
  const Real rtol = options.flag ? *own : Real(LaneOf<S>(options.rtol));
  verdict.fail_if(!(rtol >= Real(0)), out_of_domain);
  return rtol;
}

template <class S>
MANYMAT_INLINE IndexOf<S> rank_unless_failed(IndexOf<S> rank, const Verdict<S>& verdict) {
  return select(verdict.is_fatal(true), IndexOf<S>(-1), rank);
}

// From a bound on ‖R‖₂² ‖R⁻¹‖₂², which may be NaN. Substitution bounds the residual on one side only,
// so for a pseudo-inverse, which is used from both, it must be well conditioned too.
template <class Real>
MANYMAT_INLINE MaskOf<Real> proves_full_rank(Real squared_condition, Real rtol, bool is_for_inverse) {
  const Real least(is_for_inverse ? FormatOf<Real>::root_epsilon / 4 : FormatOf<Real>::epsilon);
  const Real margin = maximum(rtol, least) * Real(2);
  return squared_condition * margin * margin < Real(1);
}

// For values in descending order.
template <class Real>
MANYMAT_INLINE Real condition_of(const Real* values, int n) {
  return select(is_zero(values[n - 1]), Real(infinity<LaneOf<Real>>()), absolute(values[0] / values[n - 1]));
}

}  // namespace manymat::kernel
