// The program det, by panels.
#pragma once

#include "manymat/blocked/elimination.hpp"
#include "manymat/program/det.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Det, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    lu_by_panels<Plan, Elimination::pivots>(frame,
                                            Pivoting<S>{frame.template slot<1>(), frame.template slot<2>()});
    program::Det::conclude(frame, frame.template tile<0>());
  }
};

}  // namespace manymat::kernel::blocked
