// Passes over a whole matrix in memory, with wide loads.
#pragma once

#include "manymat/algorithm/scaling.hpp"
#include "manymat/blocked/stage.hpp"

namespace manymat::kernel::blocked {

namespace detail {

// Calls f(entry) on each entry, and on zeros past the edge. If it `Writes`, f may change them.
template <bool Writes, class S, class F>
MANYMAT_INLINE void scan(Grid<S> a, int rows, int columns, const F& f) {
  constexpr int side = patch_side<S>, in_flight = 8 / side;
  if (a.is_turned()) a = a.transposed(), swap_where(true, rows, columns);
  const Patches<S> patches(Grid<S>{a.data, a.down, 1});
  each_piece(rows, columns, 32, 8 * side, [&](int top, int left) {
    const int lane = threadIdx.x % warp_size, c = left + lane % 8 * side;
    const auto row = [&](int u) { return top + (u * 4 + lane / 8) * side; };
    Patch<S> held[in_flight];
    each<in_flight>([&](int u) { held[u] = patches.load(&a.at(row(u), c), rows - row(u), columns - c); });
    each<in_flight>([&](int u) {
      each<side * side>([&](int e) { f(held[u].lines[e / side].at[e % side]); });
      if constexpr (Writes) patches.store(&a.at(row(u), c), rows - row(u), columns - c, held[u]);
    });
  });
}

}  // namespace detail

// Combines the values of all threads, for every thread. Ends with a sync().
template <class S, class T, class Combine>
MANYMAT_INLINE T over_block(T value, Combine combine) {
  T* const found = reinterpret_cast<T*>(Stage<S>::divisors());
  value = Team<warp_size, 1>(threadIdx.x).over_rows(value, combine);
  if (threadIdx.x % warp_size == 0) found[threadIdx.x / warp_size] = value;
  sync_block();
  value = found[0];
  for (int warp = 1; warp < int(blockDim.x) / warp_size; ++warp) value = combine(found[warp], value);
  sync_block();
  return value;
}

// Ends with a sync().
template <class S>
MANYMAT_OUT_OF_LINE RealOf<S> sum_of_squares(Grid<S> a, int rows, int columns) {
  RealOf<S> total = 0;
  detail::scan<false>(a, rows, columns, [&](S entry) { total += squared_modulus(entry); });
  return over_block<S>(total, Sum{});
}

// As normalise(), on slot 0's first rows.
template <class Frame, class S = typename Frame::Scalar>
MANYMAT_INLINE int normalise_rows(Frame& frame, int rows) {
  const Grid<S> a = grid(frame.template slot<0>());
  RealOf<S> largest = 0;
  detail::scan<false>(a, rows, frame.dims.n,
                      [&](S entry) { largest = maximum(size_or_infinity(entry), largest); });
  const Normalisation<S> normalised(over_block<S>(largest, Largest{}), frame.verdict);
  detail::scan<true>(a, rows, frame.dims.n, [&](S& entry) { entry = normalised(entry); });
  sync_block();
  return normalised.exponent;
}

}  // namespace manymat::kernel::blocked
