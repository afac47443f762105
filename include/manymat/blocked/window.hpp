// A sweep of Francis's iteration on a matrix in memory. One warp chases the bulge through a window of the
// diagonal in shared memory. Then each thread takes a line outside it through all those reflections.
#pragma once

#include "manymat/algorithm/schur.hpp"
#include "manymat/blocked/scan.hpp"

namespace manymat::kernel::blocked {

template <class S>
class WindowedSweeps {
  static constexpr int order = bulge_order<S>, side = Stage<S>::side;
  using Reflector = ShortReflector<S, order>;
  using View = Grid<S>;

 public:
  // Z has no rows if there are no vectors.
  MANYMAT_INLINE WindowedSweeps(View h, View z, int z_rows) : h_(h), z_(z), z_rows_(z_rows) {}

  // The last block among these rows that has room for a bulge.
  MANYMAT_INLINE ActiveBlock<int> find_block(int rows) const {
    const auto is_coupled = [&](int k) { return k > 0 && !is_zero(h_(k, k - 1)); };
    const int high = last_where(rows, [&](int k) { return is_coupled(k) && is_coupled(k + 2 - order); });
    return {last_where(high, [&](int k) { return !is_coupled(k); }), high};
  }

  // Keeps the rows from `top`, and the columns before `end`, up to date. Ends with a sync().
  MANYMAT_INLINE void chase(const Held<S, order>& first, ActiveBlock<int> block, int top, int end) const {
    const int low = from_first_lane(block.low), high = from_first_lane(block.high);
    MANYMAT_UNROLL_BY(1)
    for (int k = low; k < high; k += side - order) {
      const int size = smaller(side, high + 1 - k), steps = smaller(side - order, high - k);
      // The column before the window holds the bulge.
      const int behind = k > low ? 1 : 0;
      map_entries(
          side, side, [&](int r, int c) { return r < size && c < size ? h_(k + r, k + c) : S(0); },
          [&](int r, int c, S entry) { window()(r, c) = entry; });
      if (threadIdx.x < order) {
        const int r = threadIdx.x;
        S entry = behind != 0 && r < size ? h_(k + r, k - 1) : S(0);
        each<order>([&](int i) { entry = behind == 0 && r == i ? first.at[i] : entry; });
        window()(r, -1) = entry;
      }
      sync_block();
      if (own_warp() == 0) chase_in_window(steps);
      sync_block();
      map_entries(size, size, grid(window()), [&](int r, int c, S entry) { h_.at(k + r, k + c) = entry; });
      if (behind != 0 && int(threadIdx.x) < smaller(order, size))
        h_.at(k + threadIdx.x, k - 1) = window()(threadIdx.x, -1);

      const int beside = end - k - size, above = k - top;
      MANYMAT_UNROLL_BY(1)
      for (int line = threadIdx.x; line < z_rows_ + beside + above; line += blockDim.x) {
        const int i = line - z_rows_;
        const bool is_column = i >= 0 && i < beside;
        const View entries = i < 0       ? z_.from(line, k).transposed()
                             : is_column ? h_.from(k, k + size + i)
                                         : h_.from(top + i - beside, k).transposed();
        follow(entries, !is_column, steps, size);
      }
      sync_block();
    }
  }

 private:
  MANYMAT_INLINE static Strided<S, side, side> window() { return {Stage<S>::panel({}) + 1, side + 3, 1}; }
  MANYMAT_INLINE static Reflector* reflectors() { return reinterpret_cast<Reflector*>(Stage<S>::start()); }

  // Zero if there is none. Ends with a sync().
  template <class Condition>
  MANYMAT_INLINE static int last_where(int count, const Condition& condition) {
    int last = 0;
    for (int k = threadIdx.x; k < count; k += blockDim.x) last = condition(k) ? k : last;
    return over_block<S>(last, Largest{});
  }

  MANYMAT_INLINE static void chase_in_window(int steps) {
    const Team<warp_size, 1> warp(threadIdx.x);
    const auto w = window();
    MANYMAT_UNROLL_BY(1)
    for (int k = 0; k < steps; ++k) {
      Held<S, order> x;
      each<order>([&](int i) { x.at[i] = w(k + i, k - 1); });
      const Strip<order, false, decltype(warp), decltype(w)> rows(warp, w.from(k, 0), k, side);
      const Reflector reflector(x, true);
      rows.apply(reflector);
      sync_warp();
      Strip<order, true, decltype(warp), decltype(w)>(warp, w.transposed().from(k, 0), 0, k + order + 1)
          .apply(reflector);
      if (warp.rank == warp_size - 1) reflectors()[k] = reflector;
      if (warp.rank < order) w(k + warp.rank, k - 1) = warp.rank == 0 ? S(reflector.beta) : S(0);
      sync_warp();
    }
  }

  // The first column of `line`, which has `size` entries here. A row's reflections are the conjugates.
  MANYMAT_INLINE static void follow(View line, bool is_row, int steps, int size) {
    constexpr int depth = sizeof(S) > 4 ? 10 : 15;
    const auto turned = [&](S x) { return is_row ? conjugate(x) : x; };
    const int touched = smaller(size, steps + order - 1);
    const auto load = [&](int i) { return i < touched ? line.at(i, 0) : S(0); };
    Held<S, order> x;
    each<order - 1>([&](int i) { x.at[i] = turned(load(i)); });
    MANYMAT_UNROLL_BY(1)
    for (int done = 0; done < steps; done += depth) {
      S held[depth];
      each<depth>([&](int d) { held[d] = load(done + d + order - 1); });
      each<depth>(0, steps - done, [&](int d) {
        x.at[order - 1] = turned(held[d]);
        x = reflectors()[done + d].template times<false>(x);
        line.at(done + d, 0) = turned(x.at[0]);
        each<order - 1>([&](int i) { x.at[i] = x.at[i + 1]; });
      });
    }
    each<order - 1>(0, touched - steps, [&](int i) { line.at(steps + i, 0) = turned(x.at[i]); });
  }

  View h_, z_;
  int z_rows_;
};

}  // namespace manymat::kernel::blocked
