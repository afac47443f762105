// A block copies its teams' matrices between global memory and their slots in shared memory. Every layout
// and type passes through here, so that programs see only plain padded matrices.
#pragma once

#include "manymat/gpu/converting.hpp"
#include "manymat/gpu/copies.hpp"

namespace manymat::kernel {

template <class T, Slot Shape, Placement Place, int Teams, int Threads, int Directory>
class Staging {
  static constexpr unsigned rows = Shape.rows, columns = Shape.columns, entries = rows * columns;
  static constexpr Part part = Shape.part;
  static constexpr bool identity_padding = Shape.identity_padding;
  static constexpr int width = vector_bytes / sizeof(T), pitch = Place.pitch, stride = Place.stride,
                       offset = Place.offset;
  static constexpr bool can_pack = has_block_vectors(Shape, Place, sizeof(T), Teams);
  static constexpr bool can_widen = can_pack && width == 4 && !is_index<T>;
  static constexpr bool has_wide_lines = width > 1 && has_vectors(Shape, Place, sizeof(T));
  using Vector = Bundle<T, width>;
  using Halves = Bundle<HalfBits, width>;

  struct Position {
    int team, row, column;
  };

 public:
  // `first` is the block's first batch entry, and `count` how many it has.
  MANYMAT_INLINE Staging(const Work& work, Long first, int count)
      : work_(work), first_(first), count_(count) {}

  MANYMAT_INLINE static T* slot_of(int team) {
    return reinterpret_cast<T*>(shared_memory() + offset) + team * stride;
  }

  // Only starts the copy, where it can. `size` is this thread's team's, and may end inside a vector only if
  // `Ragged`. Leaves conjugation to the caller.
  template <bool Ragged>
  MANYMAT_INLINE void load(const Operand& input, Transfer transfer, int size) const {
    const char* const run = input.data + first_ * input.batch_strides[0];
    if constexpr (can_pack)
      if (transfer.access == Access::packed && count_ == Teams)
        return each_packed(run, [&](const char* from, T* to, bool counts) {
          if (counts) start_copy<vector_bytes, true>(to, from);
        });
    if constexpr (can_widen)
      if (transfer.access == Access::packed_halves && count_ == Teams) return widen(input.type, run);

    list(input, extent_read(input, {Shape}, size));
    const bool is_done =
        each_in_lines(input, transfer, [&](auto piece, char* from, T* to, int given, int r, int c) {
          constexpr int count = decltype(piece)::value;
          if (!counts<count>(r, c)) return;
          if (given >= (Ragged ? count : 1)) return start_copy<count * sizeof(T)>(to, from);
          each<count>([&](int next) {
            if (Ragged && next + 1 < count && next < given)
              return start_copy<sizeof(T)>(to + next, from + next * sizeof(T));
            to[next] = identity_padding && r == c + next ? T(1) : T(0);
          });
        });
    if (!is_done) load_converting<T>(input, transfer.fastest, stack());
  }

  MANYMAT_INLINE void store(const Operand& output, Transfer transfer) const {
    char* const run = output.data + first_ * output.batch_strides[0];
    if constexpr (can_pack)
      if (transfer.access == Access::packed && count_ == Teams)
        return each_packed(run, [&](char* to, T* from, bool) {
          *reinterpret_cast<Vector*>(to) = *reinterpret_cast<Vector*>(from);
        });
    if constexpr (can_widen)
      if (transfer.access == Access::packed_halves && count_ == Teams) return narrow(output.type, run);

    list(output, {output.rows, output.columns});
    const bool is_done =
        each_in_lines(output, transfer, [&](auto piece, char* to, T* from, int given, int, int) {
          using Piece = Bundle<T, decltype(piece)::value>;
          if (given > 0) *reinterpret_cast<Piece*>(to) = *reinterpret_cast<Piece*>(from);
        });
    if (!is_done) store_converting<T>(output, transfer.fastest, stack());
  }

 private:
  MANYMAT_INLINE static Stack stack() {
    return {Teams, rows, columns, {offset, pitch, stride}, Directory, identity_padding, part};
  }
  MANYMAT_INLINE static DirectoryEntry* directory() {
    return reinterpret_cast<DirectoryEntry*>(shared_memory() + Directory);
  }
  MANYMAT_INLINE static Position position(unsigned e) {
    return {int(e / entries), int(e % entries / columns), int(e % columns)};
  }
  MANYMAT_INLINE static int distance(Position at) { return at.team * stride + at.row * pitch + at.column; }

  // Whether `Count` entries from here on touch the part that is read.
  template <int Count>
  MANYMAT_INLINE static bool counts(int row, int column) {
    return columns % Count != 0 || is_in(part, row, column + (part == Part::upper ? Count - 1 : 0));
  }

  // Calls f(place in the block's run, place in the slots, whether it counts) for each vector.
  template <class Byte, class F>
  MANYMAT_INLINE static void each_packed(Byte* run, const F& f) {
    constexpr unsigned total = Teams * entries, pass = Threads * width;
    constexpr bool gapless = stride == entries;
    const unsigned own = threadIdx.x * width;
    if constexpr (pass % entries == 0 || (pass % columns == 0 && entries % pass == 0) || gapless) {
      // A pass moves every thread by the same constant, which becomes part of the instruction.
      const Position start = position(own);
      Byte* const outside = run + own * sizeof(T);
      T* const inside = slot_of(0) + (gapless ? own : distance(start));
      each<ceil_div(total, pass)>([&](int turn) {
        const Position moved = position(turn * pass);
        if ((turn + 1) * pass <= total || own < total - turn * pass)
          f(outside + turn * pass * sizeof(T), inside + distance(moved),
            gapless || counts<width>(start.row + moved.row, start.column));
      });
    } else {
      MANYMAT_UNROLL_BY(4)
      for (unsigned e = own; e < total; e += pass) {
        const Position at = position(e);
        f(run + e * sizeof(T), slot_of(0) + distance(at), counts<width>(at.row, at.column));
      }
    }
  }

  // Each team tells the block where its matrix is.
  MANYMAT_INLINE void list(const Operand& operand, Extent extent) const {
    const int team = threadIdx.x / (Threads / Teams);
    sync_block();
    if (threadIdx.x % (Threads / Teams) == 0)
      directory()[team] = team < count_ ? DirectoryEntry{locate(operand, work_.batch, first_ + team), extent}
                                        : DirectoryEntry{nullptr, {0, 0}};
    sync_block();
  }

  // Copies rows or columns as they lie in memory, if the operand needs no conversion and has such lines.
  template <class F>
  MANYMAT_INLINE static bool each_in_lines(const Operand& operand, Transfer transfer, const F& f) {
    if (transfer.access == Access::converted || transfer.access == Access::packed_halves) return false;
    if (has_wide_lines && transfer.access == Access::vectors)
      walk_lines<has_wide_lines ? width : 1, true>(operand, f);
    else if (rows == 1 || (columns > 1 && transfer.fastest == Fastest::column))
      walk_lines<1, true>(operand, f);
    else if (columns == 1 || transfer.fastest == Fastest::row)
      walk_lines<1, false>(operand, f);
    else
      return false;
    return true;
  }

  // A few threads share a line, and take several pieces each so that they find its address only once.
  MANYMAT_ANYWHERE static unsigned threads_on_line(unsigned pieces, unsigned piece_bytes, unsigned lines) {
    unsigned threads = 1;
    while (threads < pieces && threads < Threads &&
           (threads * piece_bytes < 32 || threads * 4 < pieces || threads * lines < Threads))
      threads *= 2;
    return threads;
  }

  // Calls f(Count, place in the operand, place in the slot, how many the operand has from there, row,
  // column).
  template <int Count, bool AlongRows, class F>
  MANYMAT_INLINE static void walk_lines(const Operand& operand, const F& f) {
    // Where vectors straddle the rows, the whole matrix is one line.
    constexpr bool is_one_line = columns % Count != 0;
    constexpr unsigned lines = is_one_line ? 1 : AlongRows ? rows : columns, length = entries / lines;
    constexpr unsigned sharing = threads_on_line(length / Count, Count * sizeof(T), Teams * lines);
    const Long along = Count > 1 ? Long(sizeof(T)) : AlongRows ? operand.column_stride : operand.row_stride;
    const Long across = AlongRows ? operand.row_stride : operand.column_stride;
    const int start = threadIdx.x % sharing * Count;
    MANYMAT_UNROLL_BY(1)
    for (unsigned number = threadIdx.x / sharing; number < Teams * lines; number += Threads / sharing) {
      const int team = Teams == 1 ? 0 : number / lines, line = number - team * lines;
      const auto [matrix, extent] = directory()[team];
      const int given = is_one_line ? extent.rows * extent.columns
                        : AlongRows ? (line < extent.rows ? extent.columns : 0)
                                    : (line < extent.columns ? extent.rows : 0);
      char* outside = matrix + line * across + start * along;
      T* const inside = slot_of(team) + (AlongRows ? line * pitch + start : start * pitch + line);
      MANYMAT_UNROLL_BY(4)
      for (unsigned passed = 0; passed < length;
           passed += sharing * Count, outside += sharing * Count * along) {
        const int at = start + passed;
        if (length % (sharing * Count) == 0 || at < length)
          f(Constant<Count>{}, outside, inside + passed * (AlongRows ? 1 : pitch), given - at,
            AlongRows ? line : at, AlongRows ? at : line);
      }
    }
  }

  MANYMAT_INLINE static Vector& vector_at(unsigned number) {
    return *reinterpret_cast<Vector*>(
        slot_of(0) + (stride == entries ? number * width : distance(position(number * width))));
  }

  MANYMAT_INLINE static void widen(Type type, const char* run) {
    constexpr int total = Teams * entries / width, in_flight = smaller(4, ceil_div(total, Threads));
    MANYMAT_UNROLL_BY(1)
    for (int v = threadIdx.x; v < total; v += in_flight * Threads) {
      Halves halves[in_flight];
      each<in_flight>([&](int u) {
        halves[u] = reinterpret_cast<const Halves*>(run)[smaller(v + u * Threads, total - 1)];
      });
      each<in_flight>([&](int u) {
        Vector wide;
        each<width>([&](int at) { wide.at[at] = from_half(type, halves[u].at[at]); });
        if (v + u * Threads < total) vector_at(v + u * Threads) = wide;
      });
    }
  }

  MANYMAT_INLINE static void narrow(Type type, char* run) {
    MANYMAT_UNROLL_BY(1)
    for (unsigned v = threadIdx.x; v < Teams * entries / width; v += Threads) {
      const Vector wide = vector_at(v);
      Halves halves;
      each<width>([&](int at) { halves.at[at] = to_half(type, wide.at[at]); });
      reinterpret_cast<Halves*>(run)[v] = halves;
    }
  }

  const Work& work_;
  Long first_;
  int count_;
};

}  // namespace manymat::kernel
