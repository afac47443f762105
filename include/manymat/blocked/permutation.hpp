// Many interchanges at once, in one pass over a matrix.
#pragma once

#include "manymat/blocked/stage.hpp"

namespace manymat::kernel::blocked {

// Interchanges the n columns of `a` as each_interchange(f) says by calling f(k, other), in one thread. The
// rows pass through the stage, or if they are too long for it through the board. Ends with a sync().
template <Panels Plan, class Frame, class S, class Each>
MANYMAT_INLINE void interchange_columns(Frame& frame, Grid<S> a, int rows, int n,
                                        const Each& each_interchange) {
  int* const sources = frame.scratch.tags;
  frame.team.share(n, [&](int c) { sources[c] = c; });
  sync_block();
  if (frame.team.rank == 0)
    each_interchange([&](int k, int other) { swap_where(true, sources[k], sources[other]); });
  sync_block();
  const int pitch = round_up(larger(n, 1), patch_side<S>),
            room = Stage<S>::layout.bytes(Plan) / int(sizeof(S));
  const Grid<S> stage{pitch <= room ? Stage<S>::start() : frame.scratch.column_boards, pitch, 1};
  const int capacity = larger(room / pitch, 1);
  MANYMAT_UNROLL_BY(1)
  for (int top = 0; top < rows; top += capacity) {
    const int count = smaller(capacity, rows - top);
    copy(a.from(top, 0), stage, count, n);
    sync_block();
    assign(a.from(top, 0), count, n, [&](int r, int c) { return stage(r, sources[c]); });
    sync_block();
  }
}

}  // namespace manymat::kernel::blocked
