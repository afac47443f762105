// The program inv_pos, by panels.
#pragma once

#include "manymat/blocked/cholesky_panels.hpp"
#include "manymat/program/inv_pos.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::InvPos, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    invert_by_panels(cholesky_by_panels<true>(frame, Plan.span), frame.dims.n, Plan.span, frame.spare);
  }
};

}  // namespace manymat::kernel::blocked
