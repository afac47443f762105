// Triangular solves. The right-hand sides are the tile; the triangle stays in memory.
#pragma once

#include "manymat/kernel/verdict.hpp"

namespace manymat::kernel {

struct UnitDiagonal {
  template <class S>
  MANYMAT_INLINE S operator()(S x) const {
    return x;
  }
};

namespace detail {

// Finishes one row after another in columns [first, first + Width), and then in the rest. Lanes in memory
// are bound by their stores, and this order, with the same roundings, stores each entry once.
template <Direction Way, int Width, class Tile, class Entry, class MakeDivisor>
MANYMAT_INLINE void substitute_by_rows(Tile& b, int first, const Entry& entry, const MakeDivisor& divisor) {
  const int n = b.rows.extent;
  const auto row_at = [&](int turn) { return Way == Direction::forward ? turn : n - 1 - turn; };
  for (; first + Width <= b.columns.extent; first += Width)
    for (int turn = 0; turn < n; ++turn) {
      if (Width > 1 || turn % 2 == 0) b.team.tick();
      const int i = row_at(turn);
      typename Tile::Scalar sums[Width];
      each<Width>([&](int j) { sums[j] = b(i, first + j); });
      for (int earlier = 0; earlier < turn; ++earlier) {
        const int k = row_at(earlier);
        const auto factor = entry(i, k);
        each<Width>([&](int j) { sums[j] = minus_product(sums[j], factor, b(k, first + j)); });
      }
      const auto divide = divisor(i);
      each<Width>([&](int j) { b(i, first + j) = divide(sums[j]); });
    }
  if constexpr (Width > 1) substitute_by_rows<Way, Width / 2>(b, first, entry, divisor);
}

}  // namespace detail

// Solves T x = b in place, where entry(i, k) is t_rk for this thread's i-th row r, and divisor(r) divides by
// t_rr. Forward needs a lower triangle and backward an upper one.
template <Direction Way, class Tile, class Entry, class MakeDivisor>
MANYMAT_INLINE void substitute(Tile& b, const Entry& entry, const MakeDivisor& divisor) {
  using S = typename Tile::Scalar;
  constexpr bool forward = Way == Direction::forward;
  constexpr bool unrolled = Tile::Rows::bound * Tile::Rows::bound * Tile::Team::P *
                                (Tile::Columns::bound + 2) * (is_complex<S> ? 3 : 1) <=
                            1024;
  if constexpr (is_lanes<RealOf<S>> && !Tile::in_registers)
    return detail::substitute_by_rows<Way, (is_complex<S> ? 4 : 8)>(b, 0, entry, divisor);
  if (!b.team.is_near_first(b.columns.extent)) return;
  // Or else the compiler keeps the whole triangle in registers from one solve to the next, and spills.
  if constexpr (!is_lanes<RealOf<S>> && Tile::Team::P == 1 && Tile::Rows::bound > 4 && !Tile::Team::is_alone)
    sync_warp();
  b.rows.template each_turn<Way>([&](int turn) {
    b.team.tick();
    const auto divide = divisor(b.rows.exists(turn) ? b.rows.index(turn) : 0);
    b.rows.template each_step_of<Way, unrolled>(turn, b.rows.extent, [&](Step step) {
      // x_k = b_k / t_kk, then b_r -= t_rk x_k
      subtract_outer(
          b, {forward ? b.rows.after(step) : b.rows.before(step), b.columns.all()},
          [&](int i) { return entry(i, step.k); },
          [&](int j) {
            if (b.rows.owns(step)) b(turn, j) = divide(b(turn, j));
            return b.row_entry(step, j);
          },
          [&](int i) {
            if constexpr (!Tile::in_registers) return true;
            return forward ? b.rows.is_after(i, step) && b.rows.exists(i) : b.rows.is_before(i, step);
          });
    });
  });
}

// Solves with one triangle of `t`, or with that triangle's conjugate transpose.
template <Part Triangle, bool Adjoint, bool Unit = false, class Tile, class Matrix>
MANYMAT_INLINE void solve_with(Matrix t, Tile& b, bool ignore_diagonal = false) {
  using S = typename Tile::Scalar;
  const auto down = Adjoint ? 1 : t.pitch, across = Adjoint ? t.pitch : 1;
  const S* const own = t.data + b.team.p * down;
  const auto entry = [&](int i, int k) {
    return conjugate_if<Adjoint>((own + k * across)[i * Tile::Team::P * down]);
  };
  constexpr Direction way = (Triangle == Part::lower) != Adjoint ? Direction::forward : Direction::backward;
  substitute<way>(b, entry, [&](int k) {
    if constexpr (Unit)
      return UnitDiagonal{};
    else
      return Divisor<S>(ignore_diagonal ? S(1) : conjugate_if<Adjoint>(t(k, k)));
  });
}

// A triangle that came from the user must be finite and have no zero on its diagonal.
template <class Team, class S, int M, int N>
MANYMAT_INLINE void check_triangle(Team team, Matrix<S, M, N> t, Part part, bool ignore_diagonal,
                                   Verdict<S>& verdict) {
  require_finite(team, t, part, !ignore_diagonal, verdict);
  if (!ignore_diagonal)
    require_nonzero<M>(
        team, t.rows, [&](int k) { return t(k, k); }, verdict);
}

}  // namespace manymat::kernel
