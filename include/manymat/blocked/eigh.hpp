// The program eigh, by panels.
#pragma once

#include "manymat/blocked/hermitian.hpp"
#include "manymat/program/eigh.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Eigh, Plan> {
  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    const int n = frame.dims.n;
    if (n == 0) return;
    frame.template load<0>();
    sync_block();
    const auto a = strided(frame.template slot<0>());
    mirror(frame.team, a, n);
    solve_hermitian_by_panels<Plan>(frame, normalise_rows(frame, n));
    if (frame.dims.k != 0) frame.team.share(n, [&](int k) { fix_phase(a, n, k); });
  }
};

}  // namespace manymat::kernel::blocked
