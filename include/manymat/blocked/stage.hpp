// What the forms by panels share: their declaration, and the shared memory that panels pass through.
#pragma once

#include "manymat/gpu/regions.hpp"

namespace manymat::kernel::blocked {

// Specialised for each program that has a form by panels.
template <class Program, Panels Plan>
struct Form;

// While it lives the slots end at the matrix's own size, so that a small one among large ones costs little.
template <class Frame>
class OwnSize {
 public:
  MANYMAT_INLINE explicit OwnSize(Frame& frame) : frame_(frame), whole_(frame.dims) {
    frame.dims.m = frame.dims.n = larger(0, smaller(frame.size, whole_.n));
  }
  OwnSize(const OwnSize&) = delete;
  MANYMAT_INLINE ~OwnSize() { frame_.dims = whole_; }

 private:
  Frame& frame_;
  Dims whole_;
};

template <class S>
struct Stage {
  static constexpr StageLayout layout{sizeof(S)};
  static constexpr int side = layout.side();

  MANYMAT_INLINE static S* start() { return reinterpret_cast<S*>(shared_memory() + sizeof(DirectoryEntry)); }
  MANYMAT_INLINE static Divisor<S>* divisors() {
    return reinterpret_cast<Divisor<S>*>(start() + layout.divisors());
  }
  MANYMAT_INLINE static Scratch<S> boards() {
    return {start() + layout.column_boards(), start() + layout.row_board(), nullptr};
  }
  MANYMAT_INLINE static S* panel(Panels plan) { return start() + layout.panel(plan); }
};

template <int Warps>
struct PanelTeam : Team<warp_size, Warps> {
  using Team<warp_size, Warps>::Team;
  static constexpr bool keeps_steps_rolled = true;  // the kernel is long enough without
};

// Calls f(tile, scratch) on a panel: in registers if Rows is static, else in shared memory if it fits, else
// where it lies. Ends with a sync().
template <Panels Plan, int Warps, int Rows, class S, class F>
MANYMAT_INLINE void in_panel(Grid<S> a, int rows, int columns, const Scratch<S>& in_memory, const F& f) {
  constexpr bool is_held = Rows != dynamic;
  constexpr int width = is_held ? Plan.width : dynamic;
  using Owners = PanelTeam<Warps>;
  const bool is_staged = is_held || rows <= Plan.staged_rows;
  const Matrix<S, Rows, width> slot{is_staged ? Stage<S>::panel(Plan) : a.data, is_held ? Rows : rows,
                                    is_held ? width : columns, is_staged ? Plan.width + 1 : a.down};
  if (is_staged) copy_region(a, grid(slot), {0, slot.rows}, {0, slot.columns}, {{rows, columns}});
  sync_block();
  Tile<Owners, S, Rows, width> tile(Owners(threadIdx.x), slot);
  f(tile, is_held ? Stage<S>::boards() : in_memory);
  tile.store();
  sync_block();
  if (is_staged) copy(grid(slot), a, rows, columns);
  sync_block();
}

// Calls f(Constant<Rows>) with the bound that suits a panel of this height.
template <Panels Plan, class F>
MANYMAT_INLINE void with_height(int rows, const F& f) {
  constexpr bool all_are_held = Plan.staged_rows == 0;
  constexpr int lower = all_are_held ? round_up(Plan.held_rows / 2, warp_size) : Plan.held_rows;
  if (rows <= lower)
    f(Constant<lower>{});
  else
    f(Constant < all_are_held ? Plan.held_rows : dynamic > {});
}

MANYMAT_INLINE int length(Range range) { return range.to - range.from; }

template <class S>
MANYMAT_INLINE void set_identity(Grid<S> a, int order) {
  assign(a, order, order, [](int r, int c) { return S(r == c ? 1 : 0); });
}

// Loads slot 0, which must be finite. Ends with a sync().
template <class Frame>
MANYMAT_INLINE auto finite_matrix(Frame& frame) {
  frame.verdict.finite &= frame.template load<0>();
  sync_block();
  return grid(frame.template slot<0>());
}

// A tile in memory with a warp to a row, so that loads coalesce. Its columns of threads are in different
// warps, so it must not shuffle.
template <class Frame, class S>
MANYMAT_INLINE auto along_rows(const Frame& /*frame*/, Matrix<S> a) {
  Team<Frame::Team::Q, warp_size, false> team(threadIdx.x);
  team.p = threadIdx.x / warp_size;
  team.q = threadIdx.x % warp_size;
  return Tile<decltype(team), S, dynamic, dynamic>(team, a);
}

}  // namespace manymat::kernel::blocked
