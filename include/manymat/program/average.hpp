// (A + B) / 2, and with the flag times 2 to the power of input 2. For B = Aᴴ it is exactly Hermitian.
#pragma once

#include "manymat/algorithm/scaling.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Average {
  static constexpr Traits traits{.name = "average", .tile = none, .updates = 0, .passes = 0, .usual_k = 0};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{{dims.m, dims.n, Element::scalar, 0, 0},
             {dims.m, dims.n, Element::scalar, 1},
             {1, 1, Element::real, 2}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using Real = RealOf<typename Frame::Scalar>;
    const auto a = frame.template slot<0>(), b = frame.template slot<1>();
    // A matrix that failed has NaN for its exponent too.
    const Real exponent = frame.options.flag ? maximum(frame.template slot<2>()[0], Real(0)) : Real(0);
    const PowerOfTwo<Real> scaled{IndexOf<Real>(exponent)};
    frame.team.share(frame.dims.m, frame.dims.n, [&](int r, int c) {
      // Halving first would round a subnormal term, and with a fused multiply-add only one of the two.
      const auto sum = a(r, c) + b(r, c), halves = a(r, c) * Real(0.5) + b(r, c) * Real(0.5);
      a(r, c) = scaled(select(is_finite(sum), sum * Real(0.5), halves));
    });
  }
};

}  // namespace manymat::kernel::program
