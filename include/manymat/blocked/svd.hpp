// The program svd, by panels.
#pragma once

#include "manymat/blocked/divide_and_conquer.hpp"
#include "manymat/program/svd.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Svd, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    frame.template load<0>();
    sync_block();
    const int exponent = normalise_rows(frame, frame.dims.m);
    const Room<S, Plan> room(frame, frame.dims);
    decompose(room, grid(frame.template slot<0>()), frame.dims.k, grid(frame.template slot<1>()).transposed(),
              frame.verdict);
    program::Svd::finish(frame, room.band(0), exponent);
  }
};

}  // namespace manymat::kernel::blocked
