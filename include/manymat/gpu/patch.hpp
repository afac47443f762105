// A thread reaches a matrix in memory by square patches, as wide as one 16-byte load. So rows or columns may
// lie packed, and the loads are wide either way.
#pragma once

#include "manymat/gpu/copies.hpp"
#include "manymat/kernel/lines.hpp"

namespace manymat::kernel {

template <class S>
inline constexpr int patch_side = vector_bytes / sizeof(S);

// A matrix in memory, which may stand for its conjugate when it is read.
template <class S>
struct Grid {
  S* data;
  int down, across;
  bool conjugated = false;

  MANYMAT_INLINE S& at(int r, int c) const { return data[Long{r} * down + Long{c} * across]; }
  MANYMAT_INLINE S operator()(int r, int c) const { return conjugated ? conjugate(at(r, c)) : at(r, c); }
  MANYMAT_INLINE Grid from(int r, int c) const { return {&at(r, c), down, across, conjugated}; }
  MANYMAT_INLINE Grid transposed() const { return {data, across, down, conjugated}; }
  MANYMAT_INLINE Grid adjoint() const { return {data, across, down, !conjugated}; }

  // The first n rows, or n x n entries, from the last to the first.
  MANYMAT_INLINE Grid upside_down(int n) const { return {&at(n - 1, 0), -down, across, conjugated}; }
  MANYMAT_INLINE Grid reversed(int n) const { return {&at(n - 1, n - 1), -down, -across, conjugated}; }

  // Its lines are its rows, or if it is turned its columns.
  MANYMAT_INLINE bool is_turned() const { return across != 1; }
  MANYMAT_INLINE bool has_vectors() const {
    const Grid lines = is_turned() ? transposed() : *this;
    return lines.across == 1 && lines.down % patch_side<S> == 0 &&
           reinterpret_cast<unsigned long long>(data) % vector_bytes == 0;
  }
};

template <class S, int M, int N>
MANYMAT_INLINE Grid<S> grid(Matrix<S, M, N> matrix) {
  return {matrix.data, int(matrix.pitch), 1};
}

template <class S, int M, int N>
MANYMAT_INLINE Grid<S> grid(Strided<S, M, N> view) {
  return {view.data, int(view.down), int(view.across)};
}

// As it lies in memory, so that nothing waits for a load before its value is used.
template <class S>
struct Patch {
  Bundle<S, patch_side<S>> lines[patch_side<S>];
};

// What is known of some patches: nothing, that none reaches past the edge, or that they are aligned too.
enum class Fit : unsigned char { ragged, whole, aligned };

// The patches of a grid whose rows or columns are packed. Each must start a multiple of the side away from
// the grid's corner.
template <class S, Fit Known = Fit::ragged>
class Patches {
 public:
  static constexpr int side = patch_side<S>;

  using Patch = kernel::Patch<S>;

  MANYMAT_INLINE explicit Patches(Grid<S> grid)
      : is_turned_(side > 1 && grid.is_turned()),
        has_vectors_(side == 1 || Known == Fit::aligned || from_first_lane(grid.has_vectors()) != 0),
        conjugated_(grid.conjugated),
        apart_(is_turned_ ? grid.across : grid.down) {}

  // The matrix has so many rows and columns from `corner` on. Beyond them the patch is zero.
  MANYMAT_INLINE Patch load(const S* corner, int rows, int columns) const {
    Patch patch;
    each_piece(
        rows, columns,
        [&](int i) { patch.lines[i] = *reinterpret_cast<const Bundle<S, side>*>(corner + Long{i} * apart_); },
        [&](int i, int j, bool exists) {
          patch.lines[i].at[j] = exists ? corner[Long{i} * apart_ + j] : S(0);
        });
    return patch;
  }

  MANYMAT_INLINE S entry(const Patch& patch, int r, int c) const {
    const S value = select(is_turned_, patch.lines[c].at[r], patch.lines[r].at[c]);
    return select(conjugated_, conjugate(value), value);
  }

  // `values` is by rows.
  MANYMAT_INLINE void store(S* corner, int rows, int columns, const Patch& values) const {
    Patch patch;
    each<side * side>([&](int e) {
      const int i = e / side, j = e % side;
      patch.lines[i].at[j] = select(is_turned_, values.lines[j].at[i], values.lines[i].at[j]);
    });
    each_piece(
        rows, columns,
        [&](int i) { *reinterpret_cast<Bundle<S, side>*>(corner + Long{i} * apart_) = patch.lines[i]; },
        [&](int i, int j, bool exists) {
          if (exists) corner[Long{i} * apart_ + j] = patch.lines[i].at[j];
        });
  }

 private:
  template <class Line, class Entry>
  MANYMAT_INLINE void each_piece(int rows, int columns, const Line& line, const Entry& entry) const {
    if (Known != Fit::ragged) rows = columns = side;
    if (has_vectors_ && rows >= side && columns >= side) return each<side>(line);
    const int lines = is_turned_ ? columns : rows, length = is_turned_ ? rows : columns;
    each<side * side>(
        [&](int e) { entry(e / side, e % side, side > 1 && e / side < lines && e % side < length); });
  }

  bool is_turned_, has_vectors_, conjugated_;
  int apart_;
};

}  // namespace manymat::kernel
