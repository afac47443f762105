// The same as lstsq for a wide matrix, whose transpose is the m x n input: with that as Q R, x = conj(Q)
// (Rᵀ)⁺ b. With the variant b is the identity, and x the pseudo-inverse.
#pragma once

#include "manymat/algorithm/householder.hpp"
#include "manymat/algorithm/least_squares.hpp"

namespace manymat::kernel::program {

struct LeastNorm {
  using Core = LeastSquares;
  static constexpr Traits traits{.name = "least_norm",
                                 .second_tile = Core::inverse,
                                 .updates = 2.0 / 3,
                                 .passes = 2,
                                 .posts_columns = true,
                                 .sums_columns = true,
                                 .has_blocked_form = true,
                                 .condenses = true,
                                 .has_vendor_routine = true,
                                 .usual_k = 0};

  static constexpr int triangle = Core::next;

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    Slots slots = Core::slots(dims, {dims.m, dims.n, Element::scalar, 0}, dims.n, dims.m);
    slots.at[triangle] = {dims.n, dims.n};
    return slots;
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    const auto q = strided(frame.template slot<0>());
    const auto b = strided(frame.template slot<1>());
    const auto scalars = frame.template slot<Core::scalars>();
    const int m = frame.dims.m, n = frame.dims.n;
    if (frame.variant != 0)
      frame.team.share(n, frame.dims.k, [&](int r, int c) { b(r, c) = r == c ? S(1) : S(0); });
    const auto exponent =
        normalise(frame.team, q, m, n, frame.template slot<Core::scratch>().data, frame.verdict);
    Core::scale_sides(frame, n, b);

    auto a = frame.template tile<0>();
    triangularise(a, n, scalars, frame.scratch);
    store_triangle(a, n, scalars, frame.template slot<triangle>());
    form_q(a, n, frame.extents().n, scalars, frame.scratch);
    a.store();
    frame.team.sync();
    const auto y =
        Core::solve<Direction::forward>(frame, strided(frame.template slot<triangle>()).transposed(), b);
    Core::store(frame, m, exponent,
                [&](int r, int j) { return dot(q.transposed().from(0, r), y.from(0, j), n); });
  }
};

}  // namespace manymat::kernel::program
