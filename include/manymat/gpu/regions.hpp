// A block copies part of one matrix in memory.
#pragma once

#include "manymat/gpu/patch.hpp"

namespace manymat::kernel {

MANYMAT_INLINE int own_warp() { return from_first_lane(threadIdx.x / warp_size); }

// Calls f(row, column) in one warp for each piece of this size in a rectangle, or for some of them by number.
// Warps that run together share the pieces of its shorter side, and so the rows or columns that they read.
template <class F>
MANYMAT_INLINE void each_piece(int rows, int columns, int tall, int wide, const F& f,
                               Range numbers = {0, no_index}) {
  // Knowing that a warp stays together, the compiler makes far shorter code.
  const int down = ceil_div(larger(from_first_lane(rows), 0), tall),
            across = ceil_div(larger(from_first_lane(columns), 0), wide);
  const int inner = smaller(down, across), end = smaller(from_first_lane(numbers.to), down * across);
  MANYMAT_UNROLL_BY(1)
  for (int number = from_first_lane(numbers.from + threadIdx.x / warp_size); number < end;
       number += blockDim.x / warp_size) {
    const int slow = inner == 1 ? number : unsigned(number) / inner, fast = number - slow * inner;
    f((across <= down ? slow : fast) * tall, (across <= down ? fast : slow) * wide);
    sync_warp();
  }
}

// Calls use(r, c, load(r, c)) on a rectangle, with a warp to a row and several loads in flight.
template <class Load, class Use>
MANYMAT_INLINE void map_entries(int rows, int columns, const Load& load, const Use& use) {
  using T = decltype(load(0, 0));
  constexpr int depth = sizeof(T) > 8 ? 4 : 8;
  each_piece(rows, columns, depth, warp_size, [&](int top, int left) {
    const int c = left + threadIdx.x % warp_size;
    if (c >= columns) return;
    T held[depth];
    each<depth>([&](int i) { held[i] = load(smaller(top + i, rows - 1), c); });
    each<depth>(0, rows - top, [&](int i) { use(top + i, c, held[i]); });
  });
}

template <class S, class Load>
MANYMAT_INLINE void assign(Grid<S> to, int rows, int columns, const Load& load) {
  map_entries(rows, columns, load, [&](int r, int c, S value) { to.at(r, c) = value; });
}

// What counts of a matrix that is copied. The rest becomes zero, or the identity.
struct Reading {
  Extent extent;
  Part part = Part::full;
  bool identity_padding = false, real_diagonal = false;
};

namespace detail {

// A `Plain` piece is whole, is all read, and does not meet the diagonal.
template <bool Plain, class S>
MANYMAT_INLINE bool copy_piece(Grid<S> from, Grid<S> to, Range rows, Range columns, const Reading& reading) {
  constexpr int side = patch_side<S>, in_flight = 8 / side;
  const Patches<S, Plain ? Fit::whole : Fit::ragged> source(from), target(to);
  const int lane = threadIdx.x % warp_size, c = columns.from + lane % 8 * side;
  const int read_rows = smaller(reading.extent.rows, rows.to),
            read_columns = smaller(reading.extent.columns, columns.to);
  const auto row = [&](int u) { return rows.from + (u * 4 + lane / 8) * side; };
  Patch<S> held[in_flight];
  each<in_flight>([&](int u) {
    const int r = row(u);
    held[u] = source.load(&from.at(r, c), is_in(reading.part, r, c) ? read_rows - r : 0, read_columns - c);
  });
  FiniteCheck<S> check;
  each<in_flight>([&](int u) {
    const int r = row(u);
    const bool is_on_diagonal = !Plain && r == c;
    Patch<S> values;
    each<side * side>([&](int e) {
      const int i = e / side, j = e % side;
      S value = source.entry(held[u], i, j);
      if (is_on_diagonal && !is_in(reading.part, i, j)) value = S(0);
      if (is_on_diagonal && i == j && reading.real_diagonal) value = S(real_part(value));
      if (is_on_diagonal && i == j && reading.identity_padding && r + i >= smaller(read_rows, read_columns))
        value = S(1);
      check.add(values.lines[i].at[j] = value);
    });
    target.store(&to.at(r, c), rows.to - r, columns.to - c, values);
  });
  return check.passed();
}

}  // namespace detail

// Copies these rows and columns, which start at multiples of a patch. Says whether this thread's were finite.
template <class S>
MANYMAT_OUT_OF_LINE bool copy_region(Grid<S> from, Grid<S> to, Range rows, Range columns, Reading reading) {
  constexpr int tall = 32, wide = 8 * patch_side<S>;
  bool finite = true;
  each_piece(rows.to - rows.from, columns.to - columns.from, tall, wide, [&](int top, int left) {
    top += rows.from, left += columns.from;
    const bool is_plain = top + tall <= smaller(reading.extent.rows, rows.to) &&
                          left + wide <= smaller(reading.extent.columns, columns.to) &&
                          is_in(reading.part, top, left + wide) && is_in(reading.part, top + tall, left);
    if (from_first_lane(is_plain) != 0)
      finite &= detail::copy_piece<true>(from, to, {top, rows.to}, {left, columns.to}, reading);
    else
      finite &= detail::copy_piece<false>(from, to, {top, rows.to}, {left, columns.to}, reading);
  });
  return finite;
}

template <class S>
MANYMAT_INLINE void copy(Grid<S> from, Grid<S> to, int rows, int columns) {
  copy_region(from, to, {0, rows}, {0, columns}, {{rows, columns}});
}

template <class S>
MANYMAT_INLINE void fill_zero(Grid<S> to, int rows, int columns) {
  for (int r = own_warp(); r < rows; r += blockDim.x / warp_size)
    each_in_line<warp_size>(threadIdx.x % warp_size, columns, [&](int c) { to.at(r, c) = S(0); });
}

// Only for an operand that has Access::entries.
template <class S>
MANYMAT_INLINE Grid<S> grid(const Operand& operand, char* matrix) {
  constexpr int bytes = sizeof(S);
  const int across = operand.columns > 1 ? int(operand.column_stride / bytes) : 1;
  return {reinterpret_cast<S*>(matrix), across == 1 ? int(operand.row_stride / bytes) : 1, across,
          operand.conjugate};
}

// One matrix of an input, on its way into a slot.
template <class S>
struct Loader {
  const Operand* input = nullptr;  // null if nothing is to be loaded
  char* matrix = nullptr;
  bool converts = false;
  Grid<S> to{};
  Reading reading{};
  bool finite = true;  // so far, in this thread

  MANYMAT_INLINE void load(Range rows, Range columns) {
    if (input == nullptr) return;
    if (converts) convert_region(*this, rows, columns);
    finite &= copy_region(converts ? to : grid<S>(*input, matrix), to, rows, columns, reading);
  }

  // Whether the input can be read as it lies, and is still there when the slot has been written.
  MANYMAT_INLINE bool is_direct() const {
    return from_first_lane(input != nullptr && !converts && matrix != reinterpret_cast<char*>(to.data) &&
                           input->rows > 0 && input->columns > 0) != 0;
  }

  // Where to read this region from: the input, unchecked, or else the slot, after a load and a sync().
  MANYMAT_INLINE Grid<S> fetch(Range rows, Range columns) {
    if (is_direct()) return grid<S>(*input, matrix);
    load(rows, columns);
    sync_block();
    return to;
  }
};

// Leaves the padding and the checks to a copy in place. Ends with a sync().
template <class S>
MANYMAT_OUT_OF_LINE void convert_region(Loader<S> self, Range rows, Range columns) {
  const Operand& input = *self.input;
  const Slot slot{.part = self.reading.part};
  const Grid<S> corner = self.to.from(rows.from, columns.from);
  with_reader<S>(input, [&](const auto& read) {
    assign(corner, rows.to - rows.from, columns.to - columns.from, [&](int r, int c) {
      return entry_for_slot<S>(input, self.matrix, self.reading.extent, slot, rows.from + r, columns.from + c,
                               read);
    });
  });
  sync_block();
}

}  // namespace manymat::kernel
