// The steps of both Hermitian eigenproblems, by panels.
#pragma once

#include "manymat/algorithm/hermitian.hpp"
#include "manymat/blocked/divide_and_conquer.hpp"

namespace manymat::kernel::blocked {

// As solve_hermitian(). Ends with a sync().
template <Panels Plan, class Frame, class S = typename Frame::Scalar>
MANYMAT_INLINE void solve_hermitian_by_panels(Frame& frame, int exponent) {
  const Room<S, Plan> room(frame, frame.dims);
  diagonalise(room, grid(frame.template slot<0>()), frame.dims.k != 0, frame.verdict);
  const PowerOfTwo<RealOf<S>> unscaled(-exponent);
  frame.team.share(frame.dims.n, [&](int k) { frame.template slot<1>()[k] = unscaled(room.band(0)[k]); });
}

}  // namespace manymat::kernel::blocked
