// A = U Σ Vᴴ for m >= n, with k columns of U. The flag says that A is the transpose of the user's matrix, so
// that the phase convention is for the rows of Vᴴ.
#pragma once

#include "manymat/algorithm/bidiagonal.hpp"
#include "manymat/algorithm/spectrum.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Svd {
  static constexpr Traits traits{.name = "svd",
                                 .tile = none,
                                 .passes = 2,
                                 .rotations = 2,
                                 .has_blocked_form = true,
                                 .condenses = true,
                                 .has_vendor_routine = true,
                                 .exact_k = true,
                                 .usual_k = 0};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{{dims.m, larger(dims.n, dims.k), Element::scalar, 0, 0},
             {dims.n, dims.n, Element::scalar, none, 2},
             vector_slot(dims.n, Element::real, 1),
             {Bands<float>::rows, dims.n, Element::real},
             {rotation_rows(dims.n, 2), dims.n, Element::complex}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    using Real = RealOf<S>;
    const auto team = frame.team;
    const auto u = strided(frame.template slot<0>());
    const auto w = strided(frame.template slot<1>()).transposed();
    const Bands<Real> bands(frame.template slot<3>());
    const auto [m, n, k] = frame.dims;
    const IndexOf<S> exponent = normalise(team, u, m, n, bands.spare, frame.verdict);

    decompose(team, u, m, n, k, w, bands, frame.template slot<4>(), frame.verdict);
    sort_values(team, bands.d, n, IndexOf<S>(n), bands.spare,
                [](Real x, Real y) { return absolute(x) > absolute(y); });
    sort_columns(team, u, m, n, bands.spare);
    sort_columns(team, w, n, n, bands.spare);

    finish(frame, bands.d, exponent);
  }

  // Given the sorted values, of either sign, of a matrix that was scaled by 2^exponent.
  template <class Frame, class Real>
  static MANYMAT_INLINE void finish(Frame& frame, const Real* sorted, IndexOf<Real> exponent) {
    const auto u = strided(frame.template slot<0>());
    const auto w = strided(frame.template slot<1>()).transposed();
    const int m = frame.dims.m, n = frame.dims.n;
    const PowerOfTwo<Real> unscaled(-exponent);
    frame.team.share(frame.dims.k, [&](int j) {
      fix_phases(u, m, w, n, j, frame.options.flag, sorted[smaller(j, n - 1)] < Real(0));
      if (j < n) frame.template slot<2>()[j] = unscaled(absolute(sorted[j]));
    });
  }
};

}  // namespace manymat::kernel::program
