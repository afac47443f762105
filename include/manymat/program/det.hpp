// The determinant, or with the flag its sign and the logarithm of its modulus.
#pragma once

#include "manymat/algorithm/determinant.hpp"
#include "manymat/algorithm/elimination.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Det {
  static constexpr Traits traits{.name = "det",
                                 .updates = 0.5,
                                 .posts_columns = true,
                                 .pivots = true,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::full, none), vector_slot(dims.n, Element::scalar),
             vector_slot(dims.n, Element::index), vector_slot(1, Element::scalar, 0),
             vector_slot(1, Element::real, 1)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>();
    const auto pivots = frame.template slot<1>();
    const auto tags = frame.template slot<2>();
    const int n = frame.dims.n;
    require_finite(a, frame.verdict);
    PivotOrder<decltype(a)> order(a, n, frame.scratch);
    eliminate<Elimination::pivots, Frame::method>(a, order, n, pivots, tags, frame.scratch);
    conclude(frame, a);
  }

  template <class Frame, class Tile>
  static MANYMAT_INLINE void conclude(Frame& frame, const Tile& a) {
    if (!frame.team.is_near_first(1)) return;
    const auto product = determinant(a, frame.dims.n, frame.template slot<1>(), frame.template slot<2>());
    if (frame.team.rank != 0) return;
    const bool logarithmic = frame.options.flag;
    frame.template slot<3>()[0] = logarithmic ? product.sign() : product.value();
    if (logarithmic) frame.template slot<4>()[0] = product.logarithm();
  }
};

}  // namespace manymat::kernel::program
