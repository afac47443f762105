// The program lstsq, by panels.
#pragma once

#include "manymat/blocked/least_squares.hpp"
#include "manymat/program/lstsq.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Lstsq, Plan> {
  using Core = LeastSquares;

  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    const auto [m, n, k] = frame.dims;
    const Matrix<S> joined = frame.template slot<0>();
    const Work& work = frame.launch.work;
    int exponent = 0;
    // A head start serves unless it may have lost something, and A and B then say what.
    MANYMAT_UNROLL_BY(1)
    for (bool is_ahead = work.head_start.data != nullptr;; is_ahead = false) {
      if (is_ahead) {
        const Grid<S> given = grid<S>(work.head_start, locate(work.head_start, work.batch, frame.index));
        copy(given, grid(joined), n, n);
        copy(given.from(0, n), grid(frame.template slot<1>()), n, k);
      } else {
        frame.verdict = {};
        frame.template load<0>();
        frame.template load<1>();
      }
      sync_block();
      exponent = normalise_rows(frame, is_ahead ? n : m);
      Core::scale_sides(frame, is_ahead ? n : m, strided(joined).from(0, n));
      if (!is_ahead)
        qr_by_panels<Plan>(frame, frame.template slot<Core::scalars>(), n, n + k,
                           Matrix<S>{joined.data, n, n + k, joined.pitch});
      if (!is_ahead || is_well_in_range(frame, exponent)) break;
    }
    const Grid<S> r = grid(joined);
    Core::store(frame, n, exponent,
                solve_in_least_squares<Plan, Frame, S>(frame, {r, Part::upper}, r.from(0, n)));
  }

 private:
  // Whether R and each right-hand side were finite, and too large for underflow to matter, or zero.
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE bool is_well_in_range(Frame& frame, int exponent) {
    const auto is_tiny = [](int scaled_by) {
      return scaled_by > FormatOf<S>::bias - 8 * int(sizeof(RealOf<S>)) && scaled_by < FormatOf<S>::bias + 64;
    };
    bool is_doubtful = frame.verdict.is_remarkable() || is_tiny(exponent);
    frame.team.share(frame.dims.k,
                     [&](int c) { is_doubtful |= is_tiny(frame.template slot<Core::exponents>()[c]); });
    return from_first_lane(any_in_block(is_doubtful)) == 0;
  }
};

}  // namespace manymat::kernel::blocked
