// The program svdvals, by panels.
#pragma once

#include "manymat/blocked/divide_and_conquer.hpp"
#include "manymat/program/svdvals.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Svdvals, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    frame.template load<0>();
    sync_block();
    const int exponent = normalise_rows(frame, frame.dims.m);
    const Room<S, Plan> room(frame, frame.dims);
    decompose(room, grid(frame.template slot<0>()), 0, {}, frame.verdict);
    program::Svdvals::finish(frame, room.band(0), exponent);
  }
};

}  // namespace manymat::kernel::blocked
