// A = U Σ Wᵀ for A near 1 with no more columns than rows: reflections to a real bidiagonal matrix, and then
// the iteration of Golub and Kahan. W is the transpose of Vᴴ.
#pragma once

#include "manymat/algorithm/reflection.hpp"
#include "manymat/algorithm/rotation.hpp"

namespace manymat::kernel {

template <class Real>
struct BidiagonalIteration {
  using Index = IndexOf<Real>;
  using Mask = MaskOf<Real>;
  static constexpr int per_step = 2;  // one from the left, and one from the right
  static constexpr auto tolerance = FormatOf<Real>::epsilon / 2;

  Bands<Real> bands;
  Block<Real> block{};
  Real negligible = Real(0);
  // A shifted bulge dies at a zero on the diagonal. With no shift the zero moves to the end of its block.
  Mask block_is_singular = false, last_is_singular = false;

  MANYMAT_INLINE void scan(int count) {
    begin(0);
    for (int i = 0; i < count; ++i) settle(i, bands.d[i], bands.e[i]);
  }

  template <class Rotations>
  MANYMAT_INLINE void sweep(Range span, Rotations rotations) {
    const Real shift = select(last_is_singular, Real(0), smaller_value_of_corner(span.to));
    const auto rotation = [](Real& f, Real g) {
      Real inverse;
      return rotation_of(f, g, Block<Real>::splits_at(g) | (f * f + g * g < least_square<Real>()), inverse);
    };
    // A block's first rotation is that of Bᵀ B - shift², whose first column is (d² - shift², d e).
    Real diagonal = bands.d[span.from], done(0), f(0), factor(0);
    const auto start_bulge = [&](Mask where) {
      f = select(where, select(is_zero(shift), diagonal, (diagonal - shift) * (diagonal + shift)), f);
      factor = select(where, select(is_zero(shift), Real(1), diagonal), factor);
    };
    start_bulge(true);
    Rotation<Real> left{Real(1), Real(0)};
    Mask starts = false;
    begin(span.from);
    pipelined<Real, 1>(
        span.from, span.to,
        [&](int i) {
          return Held<Real, 2>{bands.e[i], bands.d[i + 1]};
        },
        [&](int i, Held<Real, 2> next) {
          const Real given = next.at[0];
          start_bulge(starts);
          const Rotation<Real> right = rotation(f, factor * given);
          if (i > span.from) settle(i - 1, done, select(starts, Real(0), f));

          Real off = left.re * given, below = right.re * next.at[1];
          rotate(right, diagonal, off);
          left = rotation(diagonal, right.im * next.at[1]);
          rotate(left, off, below);
          bands.d[i] = done = diagonal;
          diagonal = below;
          f = off;
          factor = left.im;
          starts = block.splits_at(given);
          rotations(0, i) = left;
          rotations(1, i) = right;
        });
    settle(span.to - 1, done, f);
    bands.d[span.to] = diagonal;
  }

 private:
  MANYMAT_INLINE void begin(int from) {
    block.begin(from);
    block_is_singular = false;
  }

  // A shift is only good to a few ulp, so cannot tell values apart that are closer than that.
  MANYMAT_INLINE void settle(int i, Real diagonal, Real off) {
    const Mask couples = absolute(off) > negligible + absolute(diagonal) * Real(4 * FormatOf<Real>::epsilon);
    bands.e[i] = select(couples, off, Real(0));
    block.note(i, couples);
    block_is_singular = couples & (block_is_singular | (absolute(diagonal) <= negligible));
    last_is_singular = block_is_singular | (last_is_singular & !couples);
  }

  // For [f g; 0 h]: σ₁ σ₂ = |f h| and (σ₁ ± σ₂)² = (|f| ± |h|)² + g².
  MANYMAT_INLINE Real smaller_value_of_corner(int count) const {
    const Index at = maximum(block.last - Index(1), Index(0));
    const Real f = absolute(gather<dynamic>(bands.d, 1, count, at)),
               g = gather<dynamic>(bands.e, 1, count, at);
    const Real h = absolute(gather<dynamic>(bands.d + 1, 1, count, at));
    const auto length = [&](Real x) {
      const Real squares = maximum(x * x + g * g, least_square<Real>());
      return squares * inverse_root(squares);
    };
    return (f + f) * h * reciprocal(length(f + h) + length(f - h));
  }
};

// Leaves the singular values in bands.d, in no order and of either sign. Unless `u_columns` is zero, that
// many columns of U take a's place, and `w` is filled. For real square A, returns whether det U det W = -1.
// Ends with a sync().
template <class Team, class View, class Other, class Real, class Rotations, class S = typename View::Element>
MANYMAT_INLINE MaskOf<S> decompose(Team team, View a, int m, int n, int u_columns, Other w, Bands<Real> bands,
                                   Rotations rotations, Verdict<S>& verdict) {
  const auto across = a.transposed();
  MaskOf<S> is_mirrored = false;
  const auto count = [&](S gamma) {
    is_mirrored = (is_mirrored & is_zero(gamma)) | ((!is_mirrored) & !is_zero(gamma));
  };
  each_step<View>(n, [&](int k) {
    const auto left = reflector_of(team, a.from(k, k), m - k);
    count(left.gamma);
    if (team.rank == 0) bands.d[k] = left.beta;
    if (k + 1 == n) return;
    reflect_columns(team, left, a.from(k, k + 1), n - k - 1);
    team.sync();
    const auto right = reflector_of(team, across.from(k + 1, k), n - k - 1);
    count(right.gamma);
    if (team.rank == 0) bands.e[k] = right.beta;
    reflect_columns(team, right, across.from(k + 1, k + 1), m - k - 1);
    team.sync();
  });
  team.sync();
  if (u_columns > 0) {
    accumulate_bordered(team, across, bands.e, w, n);
    accumulate(team, a, bands.d, n, a, m, u_columns);
  }
  iterate<BidiagonalIteration<Real>>(
      team, bands, n, rotations, u_columns > 0,
      [&](Range span, auto found) {
        rotate_columns(team, a, m, &found(0, 0), span);
        rotate_columns(team, w, n, &found(1, 0), span);
      },
      verdict);
  return is_mirrored;
}

}  // namespace manymat::kernel
