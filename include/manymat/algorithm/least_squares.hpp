// y = T⁺ c for the triangle that QR leaves. Substitution serves where ‖T‖ ‖T⁻¹‖ proves full rank, which T's
// diagonal alone cannot. Only the doubtful matrices go on to the SVD.
#pragma once

#include "manymat/algorithm/bidiagonal.hpp"
#include "manymat/algorithm/rank.hpp"
#include "manymat/algorithm/substitution.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel {

// The programs have A in slot 0 and B in slot 1, and these after them.
struct LeastSquares {
  enum : unsigned char { solution = 2, inverse, scalars, scratch, rotations, exponents, rank, rtol, next };

  static MANYMAT_ANYWHERE Slots slots(Dims dims, Slot a, int b_rows, int x_rows) {
    return {{a,
             {b_rows, dims.k, Element::scalar, 1},
             {x_rows, dims.k, Element::scalar, none, 0},
             {dims.n, dims.n + dims.k},
             {2, dims.n},
             {Bands<float>::rows, dims.n, Element::real},
             {2, dims.n, Element::complex},
             vector_slot(dims.k, Element::index),
             vector_slot(1, Element::index, 1),
             {1, 1, Element::real, 2}}};
  }

  // Copies each right-hand side, scaled by itself. One that is not finite becomes all NaN. Ends with a
  // sync().
  template <class Frame, class View, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void scale_sides(Frame& frame, int rows, View to) {
    using Real = RealOf<S>;
    const auto team = frame.team;
    const auto b = frame.template slot<1>();
    reduce_columns<Real>(
        team, rows, frame.dims.k, [&](int r, int c) { return size_or_infinity(b(r, c)); }, Largest{},
        [&](int c, Real largest) {
          const MaskOf<S> finite = is_finite(largest);
          frame.verdict.spoilt_column = frame.verdict.spoilt_column | !finite;
          const PowerOfTwo<Real> scaled(unit_exponent(largest));
          if (team.p == 0) frame.template slot<exponents>()[c] = unit_exponent(largest);
          each_in_line<Frame::Team::P>(
              team.p, rows, [&](int r) { to(r, c) = select(finite, scaled(b(r, c)), all_nan<S>()); });
        });
    team.sync();
  }

  // result = Σ⁺ Uᴴ c. Ends with a sync().
  template <class Frame, class Left, class Real, class Sides, class Result>
  static MANYMAT_INLINE void project(Frame& frame, Left u, int rows, int count, const Real* values,
                                     const Rank<Real>& kept, Sides c, Result result) {
    frame.team.share(count, frame.dims.k, [&](int r, int j) {
      result(r, j) = dot(u.from(0, r), c.from(0, j), rows) * kept.inverse(values[r]);
    });
    frame.team.sync();
  }

  // The tile [I c], which T is to turn into [T⁻¹ y].
  template <class Frame, class Sides, class S = typename Frame::Scalar>
  static MANYMAT_INLINE auto with_identity(Frame& frame, Sides c) {
    const int n = frame.dims.n, k = frame.dims.k, order = frame.extents().n;
    auto sides = frame.template tile<inverse>();
    sides.each([&](int i, int j) {
      const int r = sides.rows.index(i), column = sides.columns.index(j);
      const bool is_given = r < n && column >= order && column < order + k;
      sides(i, j) = is_given ? c(r, column - order) : r == column && r < n ? S(1) : S(0);
    });
    return sides;
  }

  // Destroys T, which is upper triangular if Way is backward. Reports the rank and returns y, after a sync().
  template <Direction Way, class Frame, class Triangle, class Sides, class S = typename Frame::Scalar>
  static MANYMAT_INLINE auto solve(Frame& frame, Triangle t, Sides c) {
    auto sides = with_identity(frame, c);
    substitute<Way>(
        sides, [&](int i, int column) { return t(sides.rows.index(i), column); },
        [&](int r) { return Divisor<S>(r < frame.dims.n ? t(r, r) : S(1)); });
    sides.store();
    frame.team.sync();
    const int n = frame.dims.n, k = frame.dims.k;
    const auto x = strided(frame.template slot<inverse>());
    const auto y = x.from(0, frame.extents().n);
    const Bands<RealOf<S>> bands(frame.template slot<scratch>());
    const auto squares = [&](auto a) {
      return reduce(
          frame.team, n, n, bands.spare, [&](int r, int j) { return squared_modulus(a(r, j)); }, Sum{});
    };
    settle_rank(
        frame, [&](const auto& proves) { return proves(squares(t) * squares(x)); },
        [&](RealOf<S> tolerance, MaskOf<S> is_doubtful) {
          // y = conj(W) Σ⁺ Uᴴ c
          decompose(frame.team, t, n, n, n, x, bands, frame.template slot<rotations>(), frame.verdict);
          const Rank<RealOf<S>> kept(bands.d, n, tolerance);
          const auto between = strided(frame.template slot<solution>());
          project(frame, t, n, n, bands.d, kept, c, between);
          frame.team.share(n, k, [&](int r, int j) {
            y(r, j) = select(is_doubtful, dot(x.transposed().from(0, r), between.from(0, j), n), y(r, j));
          });
          frame.team.sync();
          return kept.count;
        });
    return y;
  }

  // Reports the rank. try_bounds(proves) offers bounds on ‖T‖₂² ‖T⁻¹‖₂². Where none will do,
  // by_svd(tolerance, there) solves again and returns the rank.
  template <class Frame, class Bounds, class BySvd, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void settle_rank(Frame& frame, const Bounds& try_bounds, const BySvd& by_svd) {
    using Real = RealOf<S>;
    const Real tolerance = tolerance_of(frame.options, frame.template slot<rtol>().data, frame.verdict);
    const MaskOf<S> is_doubtful =
        !try_bounds([&](Real bound) { return proves_full_rank(bound, tolerance, frame.variant != 0); });
    IndexOf<S> found(frame.dims.n);
    if (frame.team.anywhere(is_doubtful)) found = select(is_doubtful, by_svd(tolerance, is_doubtful), found);
    if (frame.team.rank == 0) frame.template slot<rank>()[0] = rank_unless_failed(found, frame.verdict);
  }

  // The solution is entry(r, j) for a matrix that was scaled by 2^exponent.
  template <class Frame, class Entry, class S = typename Frame::Scalar>
  static MANYMAT_INLINE void store(Frame& frame, int rows, IndexOf<S> exponent, const Entry& entry) {
    frame.team.share(rows, frame.dims.k, [&](int r, int j) {
      const PowerOfTwo<RealOf<S>> unscaled(exponent - frame.template slot<exponents>()[j]);
      frame.template slot<solution>()(r, j) = unscaled(entry(r, j));
    });
  }
};

}  // namespace manymat::kernel
