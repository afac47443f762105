// Triangular solves by panels.
#pragma once

#include "manymat/algorithm/substitution.hpp"
#include "manymat/blocked/product.hpp"

namespace manymat::kernel::blocked {

enum class Diagonal : unsigned char { stored, unit };

template <class S>
struct Triangle {
  Grid<S> entries;
  Part part;
  Diagonal diagonal = Diagonal::stored;

  MANYMAT_INLINE Triangle from(int k) const { return {entries.from(k, k), part, diagonal}; }
  MANYMAT_INLINE Triangle transposed() const { return {entries.transposed(), other_part(), diagonal}; }
  MANYMAT_INLINE Triangle adjoint() const { return {entries.adjoint(), other_part(), diagonal}; }
  MANYMAT_INLINE Part other_part() const { return part == Part::lower ? Part::upper : Part::lower; }
};

namespace detail {

// Calls move(entry, value) for each of a column's entries and its place in the tile, or for whole vectors.
template <class S, class Column, class Move>
MANYMAT_INLINE void move_column(Grid<S> b, int order, Column& x, const Move& move) {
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

// For lower T no larger than the stage's side, with a column of B in each thread.
template <class S>
MANYMAT_OUT_OF_LINE bool solve_square(Grid<S> t, Diagonal diagonal, Grid<S> b, int order, int columns) {
  constexpr int side = Stage<S>::side;
  const Matrix<S, side, side> by_columns{Stage<S>::start(), side, side, Stage<S>::layout.pitch()};
  const bool is_turned = t.across != 1 && t.across != -1;
  map_entries(
      side, side,
      [&](int line, int along) {
        const int r = is_turned ? along : line, c = is_turned ? line : along;
        const bool is_read = r < order && (c < r || (c == r && diagonal == Diagonal::stored));
        return is_read ? t(r, c) : S(c == r ? 1 : 0);
      },
      [&](int line, int along, S value) {
        (is_turned ? by_columns(line, along) : by_columns(along, line)) = value;
      });
  sync_block();
  if (threadIdx.x < side)
    Stage<S>::divisors()[threadIdx.x] = Divisor<S>(by_columns(threadIdx.x, threadIdx.x));
  sync_block();
  FiniteCheck<S> check;
  each_piece(1, columns, 1, warp_size, [&](int, int left) {
    const int c = left + threadIdx.x % warp_size;
    Tile<Team<1, 1>, S, side, 1> x(Team<1, 1>(), {nullptr, side, 0, 0});
    if (c < columns)
      move_column(b.from(0, c), order, x, [](const auto& entry, auto& value) { value = entry; });
    substitute<Direction::forward>(
        x, [&](int r, int k) { return by_columns(k, r); }, [](int k) { return Stage<S>::divisors()[k]; });
    // Whatever is not finite reaches the last entry.
    check.add(x(side - 1, 0));
    if (c < columns)
      move_column(b.from(0, c), order, x, [](auto& entry, const auto& value) { entry = value; });
  });
  return !any_in_block(!check.passed());
}

}  // namespace detail

// B ← T⁻¹ B. Says whether that is finite, which it is not if an entry off T's diagonal is not. With a loader,
// B's rows are fetched only when they are needed, so that they are still in the cache. Ends with a sync().
template <class S>
MANYMAT_INLINE bool solve(Triangle<S> t, Grid<S> b, int n, int columns, int span,
                          Loader<S>* loader = nullptr) {
  constexpr int side = Stage<S>::side;
  const bool is_lower = t.part == Part::lower;
  // Looking left writes each entry least often, but a narrow B would give work to one warp only.
  const bool looks_left = columns > piece_columns<S>;
  const int whole = round_up(n, span);
  const auto rows = [&](int from, int to) {
    return is_lower ? Range{smaller(from, n), smaller(to, n)}
                    : Range{smaller(whole - to, n), smaller(whole - from, n)};
  };
  bool finite = true;
  MANYMAT_UNROLL_BY(1)
  for (int done = 0, outer = 0; done < whole && columns > 0; done += side) {
    if (done == outer + span) outer = done;
    const Range own = rows(done, done + side);
    const Range targets = !looks_left ? rows(done, whole) : done == outer ? rows(done, done + span) : own;
    const Range sources = rows(!looks_left ? larger(done - side, 0) : done == outer ? 0 : outer, done);
    if (loader != nullptr && done == (looks_left ? outer : 0)) {
      loader->load(targets, {0, columns});
      sync_block();
    }
    subtract_product(b.from(targets.from, 0), t.entries.from(targets.from, sources.from),
                     b.from(sources.from, 0), length(targets), columns, length(sources));
    const int order = length(own);
    if (order == 0) continue;
    // An upper triangle is a lower one seen from its last entry.
    const Grid<S> corner = t.entries.from(own.from, own.from), sides = b.from(own.from, 0);
    finite &= detail::solve_square(is_lower ? corner : corner.reversed(order), t.diagonal,
                                   is_lower ? sides : sides.upside_down(order), order, columns);
  }
  return finite;
}

}  // namespace manymat::kernel::blocked
