// The program qr, by panels.
#pragma once

#include "manymat/blocked/householder.hpp"
#include "manymat/program/qr.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Qr, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    finite_matrix(frame);
    const Matrix<S> scalars = frame.template slot<2>();
    const auto [m, n, k] = frame.dims;
    qr_by_panels<Plan>(frame, scalars, smaller(m, n), n, frame.template slot<1>());
    if (k != 0) form_q_by_panels<Plan>(frame, scalars, smaller(m, n), k);
  }
};

}  // namespace manymat::kernel::blocked
