// The program lu_solve, by panels.
#pragma once

#include "manymat/blocked/permutation.hpp"
#include "manymat/blocked/sides.hpp"
#include "manymat/program/lu_solve.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::LuSolve, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const OwnSize own_size(frame);
    const Grid<S> lu = given_factor(frame);
    const Triangle<S> l{lu, Part::lower, Diagonal::unit}, u{lu, Part::upper};
    const bool is_adjoint = frame.variant != 0;
    Sides sides(frame);
    const auto permute = [&] {
      interchange_columns<Plan>(
          frame, sides.b.transposed(), sides.columns, sides.n,
          [&](const auto& interchange) { program::LuSolve::each_interchange(frame, interchange); });
    };
    sides.load();
    if (!is_adjoint) permute();
    sides.solve_with(is_adjoint ? u.adjoint() : l, Plan.span);
    sides.solve_with(is_adjoint ? l.adjoint() : u, Plan.span);
    if (is_adjoint) permute();
    check_factor(frame, Triangle<S>{lu, Part::full}, sides.is_solution_finite);
    sides.finish();
  }
};

}  // namespace manymat::kernel::blocked
