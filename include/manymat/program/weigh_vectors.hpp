// Some rows of V f(Λ) / 2ᵉ, and e, from eigh's results. Its inputs are V, the powers and Λ.
#pragma once

#include "manymat/algorithm/spectral_function.hpp"

namespace manymat::kernel::program {

struct WeighVectors {
  static constexpr Traits traits{.name = "weigh_vectors", .tile = none, .passes = 0, .usual_k = 0};

  enum : unsigned char { vectors, values, scratch, power, exponent };

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{{dims.m, dims.n, Element::scalar, 0, 0},
             {1, dims.n, Element::real, 2},
             {Bands<float>::rows, dims.n, Element::real},
             {1, 1, Element::real, 1},
             vector_slot(1, Element::real, 1)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    const auto v = frame.template slot<vectors>();
    Bands<RealOf<S>> bands(frame.template slot<scratch>());
    bands.d = frame.template slot<values>().data;
    const IndexOf<S> apart = apply_function(frame.team, frame.options, frame.template slot<power>().data,
                                            bands, frame.dims.n, IndexOf<S>(0), frame.verdict);
    if (frame.team.rank == 0) frame.template slot<exponent>()[0] = RealOf<S>(apart);
    frame.team.share(frame.dims.m, frame.dims.n, [&](int r, int c) { v(r, c) = v(r, c) * bands.e[c]; });
  }
};

}  // namespace manymat::kernel::program
