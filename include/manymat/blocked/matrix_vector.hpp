// A matrix in memory times a conjugated vector. Eight lanes read a line of the cache, and each has eight
// loads in flight. The matrix's rows must be aligned, and padded with finite entries to whole lines and to a
// multiple of eight.
#pragma once

#include "manymat/blocked/stage.hpp"

namespace manymat::kernel::blocked {

// A result in parts, which are to be added.
template <class S>
struct PartialSums {
  const S* first;
  int parts, apart;

  MANYMAT_INLINE S operator[](int i) const {
    S total = first[i];
    for (int part = 1; part < parts; ++part) total = total + first[part * apart + i];
    return total;
  }
};

namespace detail {

template <class S>
using Run = Bundle<S, patch_side<S>>;

template <class S>
MANYMAT_INLINE Run<S> run_at(const S* entries, bool exists) {
  Run<S> run;
  each<patch_side<S>>([&](int e) { run.at[e] = S(0); });
  if (exists) run = *reinterpret_cast<const Run<S>*>(entries);
  return run;
}

// Zero, once all have arrived. Left free to start on the first, the compiler holds the later loads back.
template <class S, int Count>
MANYMAT_INLINE S zero_after(const Run<S> (&loaded)[Count]) {
  RealOf<S> total = real_part(loaded[0].at[0]);
  each<Count>(1, Count, [&](int i) { total += real_part(loaded[i].at[0]); });
  return S(total * 0);
}

// Over the lanes whose numbers differ only in the bits from `least` up to `most`.
template <class S>
MANYMAT_INLINE S sum_over_lanes(S value, int least, int most) {
  MANYMAT_UNROLL
  for (int bit = least; bit <= most; bit *= 2)
    value = value + by_parts(value, [&](auto part) { return __shfl_xor_sync(whole_warp, part, bit); });
  return value;
}

}  // namespace detail

// Σᵢ conj(uᵢ) a(i, j), where u is aligned, and zero around those rows. Warps that have no strip of columns to
// themselves share its rows. To go `upward` every other time is to begin with what is still in the cache.
template <class S>
MANYMAT_INLINE PartialSums<S> sum_down_columns(Grid<S> a, Range rows, Range columns, const S* u, bool upward,
                                               S* sums) {
  constexpr int side = patch_side<S>, strip = 8 * side, depth = 8;
  const int lane = threadIdx.x % warp_size, first = columns.from / strip * strip;
  const int strips = larger(ceil_div(columns.to - first, strip), 1);
  const int parts = larger(int(blockDim.x) / warp_size / strips, 1);
  const int highest = rows.from / depth, lowest = (rows.to - 1) / depth;
  each_piece(parts, strips * strip, 1, strip, [&](int part, int left) {
    const int j = first + left + lane % 8 * side;
    const int last = j + side > columns.from && j < columns.to ? lowest - highest : -1;
    detail::Run<S> total = detail::run_at(sums, false);
    MANYMAT_UNROLL_BY(1)
    for (int turn = 4 * part + lane / 8; turn <= last; turn += 4 * parts) {
      const int top = (upward ? lowest - turn : highest + turn) * depth;
      const S* const corner = &a.at(top, j);
      detail::Run<S> held[depth], weights[depth / side];
      each<depth>([&](int d) { held[d] = detail::run_at(corner + d * a.down, true); });
      each<depth / side>([&](int d) { weights[d] = detail::run_at(u + top + d * side, true); });
      const S zero = detail::zero_after(held);
      each<side>([&](int e) { total.at[e] = total.at[e] + zero; });
      each<depth * side>([&](int at) {
        const int d = at / side, e = at % side;
        total.at[e] = plus_product(total.at[e], conjugate(weights[d / side].at[d % side]), held[d].at[e]);
      });
    }
    each<side>([&](int e) { total.at[e] = detail::sum_over_lanes(total.at[e], 8, 16); });
    if (lane < 8) *reinterpret_cast<detail::Run<S>*>(sums + part * strips * strip + j - first) = total;
  });
  return {sums - first, parts, strips * strip};
}

// Σⱼ a(i, j) conj(uⱼ), where u is aligned, and zero around those columns. A lane takes so many Rows at once.
template <int Rows, class S>
MANYMAT_INLINE PartialSums<S> sum_along_rows(Grid<S> a, Range rows, Range columns, const S* u, S* sums) {
  constexpr int side = patch_side<S>, strip = 8 * side, depth = Rows == 1 ? 4 : 8 / Rows;
  const int lane = threadIdx.x % warp_size;
  each_piece(length(rows), 1, 4 * Rows, 1, [&](int top, int) {
    const auto row = [&](int g) { return rows.from + top + 4 * g + lane / 8; };
    S totals[Rows];
    each<Rows>([&](int g) { totals[g] = S(0); });
    MANYMAT_UNROLL_BY(1)
    for (int j = columns.from / strip * strip + lane % 8 * side; j < columns.to; j += depth * strip) {
      detail::Run<S> held[depth * Rows], weights[depth];
      each<depth>([&](int d) {
        const int c = j + d * strip;
        const bool counts = c + side > columns.from && c < columns.to;
        weights[d] = detail::run_at(u + c, counts);
        each<Rows>([&](int g) {
          held[d * Rows + g] = detail::run_at(&a.at(row(g), c), counts && row(g) < rows.to);
        });
      });
      const S zero = detail::zero_after(held);
      each<Rows>([&](int g) { totals[g] = totals[g] + zero; });
      each<depth * Rows * side>([&](int at) {
        const int d = at / side / Rows, g = at / side % Rows, e = at % side;
        totals[g] = plus_product(totals[g], held[d * Rows + g].at[e], conjugate(weights[d].at[e]));
      });
    }
    each<Rows>([&](int g) {
      const S total = detail::sum_over_lanes(totals[g], 1, 4);
      if (lane % 8 == 0 && row(g) < rows.to) sums[row(g)] = total;
    });
  });
  return {sums, 1, 0};
}

}  // namespace manymat::kernel::blocked
