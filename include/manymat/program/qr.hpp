// A = Q R, with k columns of Q, or none.
#pragma once

#include "manymat/algorithm/householder.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Qr {
  static constexpr Traits traits{.name = "qr",
                                 .updates = 2.0 / 3,
                                 .passes = 2,
                                 .posts_columns = true,
                                 .sums_columns = true,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true,
                                 .usual_k = k_is_n};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    const int steps = smaller(dims.m, dims.n);
    return {{{dims.m, larger(dims.n, dims.k), Element::scalar, 0, dims.k != 0 ? 1 : none},
             {larger(steps, dims.k), dims.n, Element::scalar, none, 0},
             {2, steps}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>();
    const auto scalars = frame.template slot<2>();
    const int steps = smaller(frame.dims.m, frame.dims.n);
    require_finite(a, frame.verdict);
    triangularise(a, steps, scalars, frame.scratch);
    store_triangle(a, steps, scalars, frame.template slot<1>());
    if (frame.extents().k == 0) return;
    form_q(a, steps, frame.extents().k, scalars, frame.scratch);
    a.store();
  }
};

}  // namespace manymat::kernel::program
