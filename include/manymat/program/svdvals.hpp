// The descending singular values of a matrix with m >= n, its condition number and its rank.
#pragma once

#include "manymat/algorithm/bidiagonal.hpp"
#include "manymat/algorithm/rank.hpp"
#include "manymat/algorithm/spectrum.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Svdvals {
  static constexpr Traits traits{.name = "svdvals",
                                 .tile = none,
                                 .passes = 2,
                                 .rotations = 2,
                                 .has_blocked_form = true,
                                 .condenses = true,
                                 .has_vendor_routine = true,
                                 .usual_k = 0};

  enum : unsigned char { matrix, values, scratch, rotations, condition, rank, rtol };

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{{dims.m, dims.n, Element::scalar, 0},
             vector_slot(dims.n, Element::real, 0),
             {Bands<float>::rows, dims.n, Element::real},
             {2, dims.n, Element::complex},
             vector_slot(1, Element::real, 1),
             vector_slot(1, Element::index, 2),
             {1, 1, Element::real, 1}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    using Real = RealOf<S>;
    const auto team = frame.team;
    const auto a = strided(frame.template slot<matrix>());
    const Bands<Real> bands(frame.template slot<scratch>());
    const int m = frame.dims.m, n = frame.dims.n;
    const IndexOf<S> exponent = normalise(team, a, m, n, bands.spare, frame.verdict);
    decompose(team, a, m, n, 0, a, bands, frame.template slot<rotations>(), frame.verdict);
    sort_values(team, bands.d, n, IndexOf<S>(n), bands.spare,
                [](Real x, Real y) { return absolute(x) > absolute(y); });
    finish(frame, bands.d, exponent);
  }

  // Given the sorted values, of either sign, of a matrix that was scaled by 2^exponent.
  template <class Frame, class Real>
  static MANYMAT_INLINE void finish(Frame& frame, const Real* sorted, IndexOf<Real> exponent) {
    const int n = frame.dims.n;
    const PowerOfTwo<Real> unscaled(-exponent);
    frame.team.share(n, [&](int j) { frame.template slot<values>()[j] = unscaled(absolute(sorted[j])); });
    if (frame.team.rank != 0) return;

    const Rank<Real> found(sorted, n,
                           tolerance_of(frame.options, frame.template slot<rtol>().data, frame.verdict));
    frame.template slot<rank>()[0] = rank_unless_failed(found.count, frame.verdict);
    frame.template slot<condition>()[0] = condition_of(sorted, n);
  }
};

}  // namespace manymat::kernel::program
