// The least-squares solution of least norm for m >= n, from the QR factorisation of [A B], and A's rank.
#pragma once

#include "manymat/algorithm/householder.hpp"
#include "manymat/algorithm/least_squares.hpp"

namespace manymat::kernel::program {

struct Lstsq {
  using Core = LeastSquares;
  static constexpr Traits traits{.name = "lstsq",
                                 .second_tile = Core::inverse,
                                 .updates = 2.0 / 3,
                                 .posts_columns = true,
                                 .sums_columns = true,
                                 .has_blocked_form = true,
                                 .condenses = true,
                                 .has_vendor_routine = true,
                                 .usual_k = 0};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return Core::slots(dims, {dims.m, dims.n + dims.k, Element::scalar, 0}, dims.m, dims.n);
  }

  // Makes slot 0 [A B], all scaled, and returns A's exponent.
  template <class Frame>
  static MANYMAT_INLINE auto join(Frame& frame) {
    const auto a = strided(frame.template slot<0>());
    const auto exponent = normalise(frame.team, a, frame.dims.m, frame.dims.n,
                                    frame.template slot<Core::scratch>().data, frame.verdict);
    Core::scale_sides(frame, frame.dims.m, a.from(0, frame.extents().n));
    return exponent;
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    const auto joined = frame.template slot<0>();
    const auto r = strided(joined), c = r.from(0, frame.extents().n);
    const auto scalars = frame.template slot<Core::scalars>();
    const int n = frame.dims.n;
    const auto exponent = join(frame);
    auto a = frame.template tile<0>();
    triangularise(a, n, scalars, frame.scratch);
    store_triangle(a, n, scalars,
                   decltype(joined){joined.data, frame.extents().n, joined.columns, joined.pitch});
    frame.team.sync();
    Core::store(frame, n, exponent, Core::solve<Direction::backward>(frame, r, c));
  }
};

}  // namespace manymat::kernel::program
