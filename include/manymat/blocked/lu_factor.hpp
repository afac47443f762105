// The program lu_factor, by panels.
#pragma once

#include "manymat/blocked/elimination.hpp"
#include "manymat/program/lu_factor.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::LuFactor, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const Pivoting<S> found{frame.template slot<1>(), frame.template slot<2>()};
    lu_by_panels<Plan>(frame, found);
    require_pivots(frame, found);
    frame.team.share(found.tags.columns, [&](int k) { found.tags[k] = found.row_of(k); });
  }
};

}  // namespace manymat::kernel::blocked
