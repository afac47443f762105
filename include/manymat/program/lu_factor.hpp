// P A = L U, with the row interchanges counted from zero.
#pragma once

#include "manymat/algorithm/elimination.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct LuFactor {
  static constexpr Traits traits{.name = "lu_factor",
                                 .updates = 0.5,
                                 .posts_columns = true,
                                 .pivots = true,
                                 .singular_is_fatal = false,
                                 .has_blocked_form = true,
                                 .has_vendor_routine = true};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    const int steps = smaller(dims.m, dims.n);
    return {{{dims.m, dims.n, Element::scalar, 0, 0, Part::full, Sized::both, true},
             vector_slot(steps, Element::scalar),
             vector_slot(steps, Element::index, 1)}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    auto a = frame.template tile<0>();
    const auto pivots = frame.template slot<1>();
    const auto tags = frame.template slot<2>();
    constexpr int bound = decltype(tags)::fixed_columns;
    const int steps = smaller(frame.dims.m, frame.dims.n);
    require_finite(a, frame.verdict);
    PivotOrder<decltype(a)> order(a, frame.dims.m, frame.scratch);
    eliminate<Elimination::lu, Frame::method>(a, order, steps, pivots, tags, frame.scratch);
    require_nonzero<bound>(
        frame.team, steps, [&](int k) { return pivots[k]; }, frame.verdict);
    frame.team.template share<bound>(steps, [&](int k) { tags[k] = order.position_in(tags[k]); });
    store_in_order(a, order, frame.scratch);
  }
};

}  // namespace manymat::kernel::program
