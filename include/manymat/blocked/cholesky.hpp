// The program cholesky, by panels.
#pragma once

#include "manymat/blocked/cholesky_panels.hpp"
#include "manymat/program/cholesky.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Cholesky, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    cholesky_by_panels<true>(frame, Plan.span);
  }
};

}  // namespace manymat::kernel::blocked
