// A thread's share of a matrix: thread (p, q) has the entries (i·P + p, j·Q + q). With static extents they
// are held in registers. With dynamic ones they stay in the slot, and loading and storing are nothing.
#pragma once

#include "manymat/kernel/axis.hpp"
#include "manymat/kernel/matrix.hpp"
#include "manymat/kernel/team.hpp"

namespace manymat::kernel {

// A step's code is repeated for every owner only while the whole stays small.
MANYMAT_ANYWHERE bool is_worth_unrolling(int entries, int steps, bool complex) {
  return entries * steps * (complex ? 4 : 1) <= 1024;
}

template <class TeamType, class S, int M, int N>
class Tile {
 public:
  using Team = TeamType;
  using Scalar = S;
  using Rows = Axis<Team::P, M>;
  using Columns = Axis<Team::Q, N>;
  static constexpr bool in_registers = M != dynamic;

  Team team;
  Matrix<S, M, N> slot;
  Rows rows;
  Columns columns;

  MANYMAT_INLINE Tile(Team owners, Matrix<S, M, N> matrix, Part part = Part::full)
      : team(owners), slot(matrix), rows{team.p, matrix.rows}, columns{team.q, matrix.columns} {
    if constexpr (in_registers)
      each([&](int i, int j) { values_[i][j] = holds(i, j, part) ? in_slot(i, j) : S(0); });
  }

  MANYMAT_INLINE S& operator()(int i, int j) {
    if constexpr (in_registers)
      return values_[i][j];
    else
      return in_slot(i, j);
  }

  // Whether (i, j) is an entry of that part of the matrix.
  MANYMAT_INLINE bool holds(int i, int j, Part part = Part::full) const {
    const Step diagonal = columns.step_at(j);
    return (!in_registers || (rows.exists(i) && columns.exists(j))) &&
           !(part == Part::lower && rows.is_before(i, diagonal)) &&
           !(part == Part::upper && rows.is_after(i, diagonal));
  }

  template <class F>
  MANYMAT_INLINE void each(const F& f) const {
    rows.each([&](int i) { columns.each([&](int j) { f(i, j); }); });
  }

  // Covers the lower triangle, and in registers a few entries above it.
  template <class F>
  MANYMAT_INLINE void each_lower(const F& f) const {
    rows.each([&](int i) { columns.each(columns.through(rows.step_at(i)), [&](int j) { f(i, j); }); });
  }

  static constexpr bool unrolls_steps = in_registers && !requires { Team::keeps_steps_rolled; }
  &&is_worth_unrolling(Rows::bound* Columns::bound, smaller(M, N), is_complex<S>);

  template <Direction Way = Direction::forward, class F>
  MANYMAT_INLINE void each_column_step(int limit, const F& f) const {
    // A wide matrix has no more steps than rows, and should have no code for more.
    const Axis<Team::Q, smaller(M, N)> steps{team.q, smaller(rows.extent, columns.extent)};
    steps.template each_step<Way, unrolls_steps>(limit, f);
  }

  // Entry (k, j), from the thread of this team column that holds it.
  MANYMAT_INLINE S row_entry(Step step, int j) {
    S value(0);
    const Range range = rows.at(step);
    rows.each(range, [&](int i) {
      if (i == range.from || rows.is_at(i, step)) value = (*this)(i, j);
    });
    return team.from_row(value, Rows::owner(step));
  }

  // Writes a part back, and zeros elsewhere.
  MANYMAT_INLINE void store(Part part = Part::full) {
    if constexpr (in_registers) {
      each([&](int i, int j) {
        if (holds(i, j)) in_slot(i, j) = holds(i, j, part) ? values_[i][j] : S(0);
      });
    } else if (part != Part::full) {
      rows.each([&](int i) {
        const Step diagonal = rows.step_at(i);
        columns.each(part == Part::lower ? columns.after(diagonal) : columns.before(diagonal),
                     [&](int j) { in_slot(i, j) = S(0); });
      });
    }
  }

  // Writes the Hermitian matrix that has this lower triangle.
  MANYMAT_INLINE void store_hermitian() {
    team.sync();
    each_lower([&](int i, int j) {
      if (!holds(i, j, Part::lower)) return;
      const S value = rows.is_at(i, columns.step_at(j)) ? S(real_part((*this)(i, j))) : (*this)(i, j);
      slot(columns.index(j), rows.index(i)) = conjugate(value);
      in_slot(i, j) = value;
    });
  }

 private:
  // The thread's own corner comes first, so that the rest of the address is a constant.
  MANYMAT_INLINE S& in_slot(int i, int j) const {
    return (&slot(team.p, team.q))[i * Team::P * slot.pitch + j * Team::Q];
  }

  S values_[in_registers ? Rows::bound : 1][in_registers ? Columns::bound : 1];
};

// Which entries of a rectangle an update touches.
struct Region {
  Range rows, columns;
  bool lower_only = false;  // entries above the diagonal may then be left or spoilt
};

namespace detail {

template <int Width, class Tile, class Left, class Top, class Live>
MANYMAT_INLINE void subtract_in_columns(Tile& a, const Region& region, int first, const Left& left,
                                        const Top& top, const Live& live) {
  using S = typename Tile::Scalar;
  const auto first_row = [&](int j) {
    return region.lower_only ? larger(region.rows.from, a.rows.from(a.columns.step_at(j)).from)
                             : region.rows.from;
  };
  const Range own = Tile::in_registers ? region.columns : Range{0, Width};
  S tops[Width];
  each<Width>(own.from, own.to, [&](int j) { tops[j] = top(first + j); });
  a.rows.each({first_row(first + own.from), region.rows.to}, [&](int i) {
    if (!live(i)) return;
    const S factor = left(i);
    S results[Width];
    each<Width>(own.from, own.to,
                [&](int j) { results[j] = minus_product(a(i, first + j), factor, tops[j]); });
    each<Width>(own.from, own.to, [&](int j) {
      if (!Tile::in_registers || i >= first_row(j)) a(i, first + j) = results[j];
    });
  });
}

}  // namespace detail

// a(i, j) -= left(i)·top(j), in the rows that are live(i). A column's top is taken before the column changes,
// by all of its threads together.
template <class Tile, class Left, class Top, class Live>
MANYMAT_INLINE void subtract_outer(Tile& a, const Region& region, const Left& left, const Top& top,
                                   const Live& live) {
  if constexpr (Tile::in_registers) {
    detail::subtract_in_columns<Tile::Columns::bound>(a, region, 0, left, top, live);
  } else {
    // Several columns a pass share the loads of left(i) and the loop's own cost.
    constexpr int width = is_complex<typename Tile::Scalar> ? 2 : 4;
    int j = region.columns.from;
    for (; j + width <= region.columns.to; j += width)
      detail::subtract_in_columns<width>(a, region, j, left, top, live);
    for (; j < region.columns.to; ++j) detail::subtract_in_columns<1>(a, region, j, left, top, live);
  }
}

template <class Tile, class Left, class Top>
MANYMAT_INLINE void subtract_outer(Tile& a, const Region& region, const Left& left, const Top& top) {
  subtract_outer(a, region, left, top, [](int) { return true; });
}

}  // namespace manymat::kernel
