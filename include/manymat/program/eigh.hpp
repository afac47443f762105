// Ascending eigenvalues of a Hermitian matrix from its lower triangle, and with k = n its eigenvectors.
#pragma once

#include "manymat/algorithm/hermitian.hpp"

namespace manymat::kernel::program {

struct Eigh {
  static constexpr Traits traits{.name = "eigh",
                                 .tile = none,
                                 .passes = 1,
                                 .rotations = 1,
                                 .largest_jacobi = largest_jacobi,
                                 .has_blocked_form = true,
                                 .condenses = true,
                                 .has_vendor_routine = true,
                                 .usual_k = k_is_zero | k_is_n};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) { return hermitian_slots(dims); }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    const auto a = strided(frame.template slot<0>());
    const int n = frame.dims.n;
    mirror(frame.team, a, n);
    solve_hermitian(frame, normalise(frame.team, a, n, n, frame.template slot<2>().data, frame.verdict));
    if (frame.extents().k != 0) frame.team.share(n, [&](int k) { fix_phase(a, n, k); });
  }
};

}  // namespace manymat::kernel::program
