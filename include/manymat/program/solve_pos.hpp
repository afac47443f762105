// Solves A x = b for positive definite A, by a Cholesky factor that never leaves the chip.
#pragma once

#include "manymat/algorithm/cholesky.hpp"
#include "manymat/algorithm/substitution.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct SolvePos {
  static constexpr Traits traits{.name = "solve_pos",
                                 .second_tile = 1,
                                 .density = 0.5,
                                 .updates = 1.0 / 6,
                                 .posts_columns = true,
                                 .posts_publicly = true,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true,
                                 .usual_k = k_is_one};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::lower, none), sides_slot(dims, 1)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>(Part::lower);
    cholesky(a, frame.scratch, frame.verdict);
    a.store(Part::lower);
    frame.team.sync();
    auto b = frame.template tile<1>();
    spoil_columns_not_finite(b, frame.verdict);
    solve_with<Part::lower, false>(a.slot, b);
    solve_with<Part::lower, true>(a.slot, b);
    b.store();
  }
};

}  // namespace manymat::kernel::program
