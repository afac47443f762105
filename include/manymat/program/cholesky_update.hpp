// The factor of L Lᴴ + V Vᴴ, or with the flag of L Lᴴ - V Vᴴ, where V has k columns.
#pragma once

#include "manymat/algorithm/cholesky_update.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct CholeskyUpdate {
  // Both stay in their slots, but the work is shaped like a solve's with V as its tile.
  static constexpr Traits traits{.name = "cholesky_update", .tile = 1, .updates = 0.5, .usual_k = k_is_one};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::lower, 0), {dims.n, dims.k, Element::scalar, 1}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    update_cholesky(frame.team, strided(frame.template slot<0>()), strided(frame.template slot<1>()),
                    frame.dims.n, frame.extents().k == 1 ? 1 : frame.dims.k, frame.options.flag,
                    frame.verdict);
  }
};

}  // namespace manymat::kernel::program
