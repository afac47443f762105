// The program matrix_exp, with its powers in memory.
#pragma once

#include "manymat/blocked/product.hpp"
#include "manymat/program/matrix_exp.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::MatrixExp, Plan> {
  template <class Frame, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void run(Frame& frame) {
    frame.team.share(frame.dims.n, [&](int c) { frame.spare[c] = S(0); });
    finite_matrix(frame);
    program::MatrixExp::run_by(frame, ByPieces<S>{{frame.spare, 0, 1}});
  }

 private:
  template <class S>
  struct ByPieces {
    Grid<S> zeros;

    // In a strip the warps of a block work on a square, so share most of what they read.
    MANYMAT_INLINE void subtract(Matrix<S> from, Matrix<S> a, Matrix<S> b, bool is_afresh) const {
      const int n = a.rows, strip = is_helped() ? n : 2 * Plan.span;
      sync_block();
      // Other blocks cannot read the zeros, which lie in shared memory.
      if (is_afresh && is_helped()) {
        fill_zero(grid(from), n, n);
        is_afresh = false;
        sync_block();
      }
      MANYMAT_UNROLL_BY(1)
      for (int top = 0; top < n; top += strip) {
        const Grid<S> to = grid(from).from(top, 0);
        subtract_product<S>(
            {to, is_afresh ? zeros : to, grid(a).from(top, 0), grid(b), smaller(strip, n - top), n, n});
      }
    }

    // A thread has the same entries however many it keeps in flight, so passes need no barrier between them.
    template <int Read, class Load, class Use>
    MANYMAT_INLINE void each_entry(int n, const Load& load, const Use& use) const {
      constexpr int tall = 16, depth = smaller(tall, 128 / int(sizeof(S)) / (Read > 2 ? 4 : Read));
      each_piece(n, n, tall, warp_size, [&](int first, int left) {
        const int c = left + threadIdx.x % warp_size, end = c < n ? smaller(first + tall, n) : 0;
        pipelined<S, 1, depth>(
            first, end, [&](int r) { return load(r, c); }, [&](int r, auto held) { use(r, c, held); });
      });
    }
  };
};

}  // namespace manymat::kernel::blocked
