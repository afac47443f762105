// A block copies part of one matrix in memory.
#pragma once

#include "manymat/gpu/patch.hpp"

namespace manymat::kernel {

// Calls f(row, column) in one warp for each piece of this size in a rectangle. Warps that run together share
// the pieces of its shorter side, and so the rows or columns that they read.
template <class F>
MANYMAT_INLINE void each_piece(int rows, int columns, int tall, int wide, const F& f) {
  // Knowing that a warp stays together, the compiler makes far shorter code.
  rows = from_first_lane(rows), columns = from_first_lane(columns);
  if (rows <= 0 || columns <= 0) return;
  const int down = ceil_div(rows, tall), across = ceil_div(columns, wide);
  const int inner = smaller(down, across), outer = larger(down, across);
  const int warp = from_first_lane(threadIdx.x / warp_size), warps = blockDim.x / warp_size;
  MANYMAT_UNROLL_BY(1)
  for (int slow = 0, fast = warp;; fast += warps) {
    while (fast >= inner) fast -= inner, ++slow;
    if (slow >= outer) break;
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
  int* spoilt_columns = nullptr;  // if given, set to 1 for each column that is not finite
};

// Copies these rows and columns, which start at multiples of a patch. Says whether this thread's were finite.
template <class S>
MANYMAT_OUT_OF_LINE bool copy_region(Grid<S> from, Grid<S> to, Range rows, Range columns, Reading reading) {
  constexpr int side = patch_side<S>, in_flight = 8 / side;
  const Patches<S> source(from), target(to);
  const int lane = threadIdx.x % warp_size;
  const int read_rows = smaller(reading.extent.rows, rows.to),
            read_columns = smaller(reading.extent.columns, columns.to);
  bool finite = true;
  each_piece(rows.to - rows.from, columns.to - columns.from, 32, 8 * side, [&](int top, int left) {
    const int c = columns.from + left + lane % 8 * side;
    const auto row = [&](int u) { return rows.from + top + (u * 4 + lane / 8) * side; };
    Patch<S> held[in_flight];
    each<in_flight>([&](int u) {
      const int r = row(u);
      held[u] = source.load(&from.at(r, c), is_in(reading.part, r, c) ? read_rows - r : 0, read_columns - c);
    });
    each<in_flight>([&](int u) {
      const int r = row(u);
      Patch<S> values;
      FiniteCheck<S> check;
      each<side * side>([&](int e) {
        const int i = e / side, j = e % side;
        S value = source.entry(held[u], i, j);
        if (i != j && r == c && !is_in(reading.part, i, j)) value = S(0);
        if (i == j && r == c && reading.real_diagonal) value = S(real_part(value));
        if (i == j && r == c && reading.identity_padding && r + i >= smaller(read_rows, read_columns))
          value = S(1);
        check.add(values.lines[i].at[j] = value);
      });
      target.store(&to.at(r, c), rows.to - r, columns.to - c, values);
      if (check.passed()) return;
      finite = false;
      if (reading.spoilt_columns != nullptr)
        each<side * side>([&](int e) {
          if (!is_finite(values.lines[e / side].at[e % side])) reading.spoilt_columns[c + e % side] = 1;
        });
    });
  });
  return finite;
}

template <class S>
MANYMAT_INLINE void copy(Grid<S> from, Grid<S> to, int rows, int columns) {
  copy_region(from, to, {0, rows}, {0, columns}, {{rows, columns}});
}

// Only for an operand that has Access::entries.
template <class S>
MANYMAT_INLINE Grid<S> grid(const Operand& operand, char* matrix) {
  constexpr int bytes = sizeof(S);
  return {reinterpret_cast<S*>(matrix), int(operand.row_stride / bytes), int(operand.column_stride / bytes),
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
