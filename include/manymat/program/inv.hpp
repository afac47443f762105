// The inverse of a general matrix.
#pragma once

#include "manymat/algorithm/inverse.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Inv {
  static constexpr Traits traits{.name = "inv",
                                 .posts_columns = true,
                                 .pivots = true,
                                 .has_blocked_form = true,
                                 .inverts = true,
                                 .has_vendor_routine = true};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::full, 0), vector_slot(dims.n, Element::scalar),
             vector_slot(dims.n, Element::index)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>();
    require_finite(a, frame.verdict);
    invert<Frame::method>(a, frame.dims.n, frame.template slot<1>(), frame.template slot<2>(), frame.scratch,
                          frame.verdict);
  }
};

}  // namespace manymat::kernel::program
