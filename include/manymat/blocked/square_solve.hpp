// Solves with a lower triangle no larger than the stage's side, with a right-hand side in each thread.
#pragma once

#include "manymat/algorithm/substitution.hpp"
#include "manymat/blocked/stage.hpp"

namespace manymat::kernel::blocked {

enum class Diagonal : unsigned char { stored, unit };

template <class S>
struct Triangle {
  Grid<S> entries;
  Part part;
  Diagonal diagonal = Diagonal::stored;

  MANYMAT_INLINE Triangle transposed() const { return {entries.transposed(), other_part(), diagonal}; }
  MANYMAT_INLINE Triangle adjoint() const { return {entries.adjoint(), other_part(), diagonal}; }
  MANYMAT_INLINE Part other_part() const { return part == Part::lower ? Part::upper : Part::lower; }
};

// A thread's own column.
template <class S>
struct Column : Tile<Team<1, 1>, S, Stage<S>::side, 1> {
  MANYMAT_INLINE Column() : Column::Tile(Team<1, 1>(), {nullptr, Stage<S>::side, 0, 0}) {}

  MANYMAT_INLINE void load(Grid<S> from, int order) {
    move(from, order, [](const auto& entry, auto& value) { value = entry; });
  }
  MANYMAT_INLINE void store(Grid<S> to, int order) {
    move(to, order, [](auto& entry, const auto& value) { entry = value; });
  }

 private:
  // Calls move(entry, value) for each of its entries, or for whole vectors.
  template <class Move>
  MANYMAT_INLINE void move(Grid<S> b, int order, const Move& move) {
    auto& x = *this;
    constexpr int side = Stage<S>::side, run = patch_side<S>;
    const auto in_vectors = [&](Grid<S> rising, bool is_reversed) {
      each<side / run>([&](int v) {
        const auto value = [&](int i) -> S& {
          return x(is_reversed ? side - 1 - v * run - i : v * run + i, 0);
        };
        Bundle<S, run> vector;
        each<run>([&](int i) { vector.at[i] = value(i); });
        move(reinterpret_cast<Bundle<S, run>*>(rising.data)[v], vector);
        each<run>([&](int i) { value(i) = vector.at[i]; });
      });
    };
    const bool may_have_vectors = run > 1 && order == side && b.is_turned();
    if (may_have_vectors && b.has_vectors())
      in_vectors(b, false);
    else if (may_have_vectors && b.upside_down(side).has_vectors())
      in_vectors(b.upside_down(side), true);
    else
      each<side>(0, order, [&](int i) { move(b.at(i, 0), x(i, 0)); });
  }
};

// The triangle's columns are the rows of this.
template <class S>
MANYMAT_INLINE Matrix<S, Stage<S>::side, Stage<S>::side> staged_triangle() {
  return {Stage<S>::start(), Stage<S>::side, Stage<S>::side, Stage<S>::layout.pitch()};
}

// Ends with a sync().
template <class S>
MANYMAT_OUT_OF_LINE void stage_triangle(Grid<S> t, Diagonal diagonal, int order) {
  constexpr int side = Stage<S>::side;
  const int k = blockDim.x - 1 - threadIdx.x;
  const S divisor = k < order && diagonal == Diagonal::stored ? t(k, k) : S(1);
  const bool is_turned = t.across != 1 && t.across != -1;
  map_entries(
      side, side,
      [&](int line, int along) {
        const int r = is_turned ? along : line, c = is_turned ? line : along;
        return c < r && r < order ? t(r, c) : S(0);
      },
      [&](int line, int along, S value) {
        (is_turned ? staged_triangle<S>()(line, along) : staged_triangle<S>()(along, line)) = value;
      });
  if (k < side) Stage<S>::divisors()[k] = Divisor<S>(divisor);
  sync_block();
}

// B ← T⁻¹ B for the staged T. Says whether that is finite. Ends with a sync().
template <class S>
MANYMAT_OUT_OF_LINE bool solve_with_staged(Grid<S> b, int order, int columns) {
  order = from_first_lane(order);
  FiniteCheck<S> check;
  each_piece(1, columns, 1, warp_size, [&](int, int left) {
    const int c = left + threadIdx.x % warp_size;
    Column<S> x;
    x.load(b.from(0, smaller(c, columns - 1)), order);
    substitute<Direction::forward>(
        x, [&](int r, int k) { return staged_triangle<S>()(k, r); },
        [](int k) { return Stage<S>::divisors()[k]; });
    // Whatever is not finite reaches the last entry.
    check.add(x(Stage<S>::side - 1, 0));
    if (c < columns) x.store(b.from(0, c), order);
  });
  return !any_in_block(!check.passed());
}

}  // namespace manymat::kernel::blocked
