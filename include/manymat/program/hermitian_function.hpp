// V f(Λ) Vᴴ for a Hermitian matrix, from its lower triangle. The options say which f, and k is n.
#pragma once

#include "manymat/algorithm/recombination.hpp"
#include "manymat/algorithm/spectral_function.hpp"

namespace manymat::kernel::program {

struct HermitianFunction {
  static constexpr Traits traits{.name = "hermitian_function",
                                 .tile = none,
                                 .passes = 1,
                                 .rotations = 1,
                                 .largest_jacobi = largest_jacobi,
                                 .usual_k = k_is_n};

  enum : unsigned char { matrix, scratch, rotations, power };

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::lower, 0),
             {Bands<float>::rows, dims.n, Element::real},
             {rotation_rows(dims.n, 1), dims.n, Element::complex},
             {1, 1, Element::real, 1}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    using Real = RealOf<S>;
    const auto team = frame.team;
    const auto a = strided(frame.template slot<matrix>());
    const Bands<Real> bands(frame.template slot<scratch>());
    const auto turns = frame.template slot<rotations>();
    const int n = frame.dims.n;
    mirror(team, a, n);
    const IndexOf<S> exponent = normalise(team, a, n, n, bands.spare, frame.verdict);
    if constexpr (Frame::fixed && (Frame::method == Method::jacobi || is_lanes<Real>))
      jacobi<decltype(a)::most_rows, true>(a, bands.d, frame.verdict);
    else
      diagonalise(team, a, n, bands, turns, true, frame.verdict);
    const PowerOfTwo<Real> scaled(apply_function(team, frame.options, frame.template slot<power>().data,
                                                 bands, n, exponent, frame.verdict));
    recombine_hermitian(team, a, n, n, bands.e, scaled, a, bands.d, reinterpret_cast<S*>(turns.data));
  }
};

}  // namespace manymat::kernel::program
