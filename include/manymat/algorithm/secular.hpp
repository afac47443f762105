// The secular equation 1 + Σ zᵢ² / (dᵢ - λ) = 0, whose roots are the eigenvalues of D + z zᵀ. One thread
// finds each. The poles dᵢ ascend, at least eps apart, no weight zᵢ is below eps, and none of them is far
// above 1.
#pragma once

#include "manymat/kernel/lines.hpp"

namespace manymat::kernel {

// If `Squared`, the dᵢ are the squares of `poles`, and the roots those of singular values.
template <class Real, bool Squared>
struct Secular {
  // λ lies `offset` past the nearest pole, so that its distance to every pole keeps all its digits.
  struct Root {
    Real origin, offset;

    MANYMAT_INLINE Real distance_to(Real pole) const { return gap(pole, origin) - offset; }
    MANYMAT_INLINE Real value() const {
      return Squared ? square_root(origin * origin + offset) : origin + offset;
    }
  };

  const Real *poles, *weights;
  int count;

  MANYMAT_INLINE static Real gap(Real pole, Real origin) {
    return Squared ? (pole - origin) * (pole + origin) : pole - origin;
  }

  // The root above pole r. Each step solves a model with two poles, inside a bracket. The model first keeps
  // the near pole's own weight, and where that is slow lumps all of that side there: Li's "middle way".
  MANYMAT_INLINE Root root(int r, bool& converged) const {
    constexpr Real eps = Format<Real>::epsilon;
    constexpr int patience = 24, most_steps = 200;
    const bool is_last = r + 1 == count;
    int own = r;
    Real other = gap(poles[is_last ? larger(r - 1, 0) : r + 1], poles[r]), reach = is_last ? 0 : other / 2;
    if (is_last) each_in_line(0, count, [&](int i) { reach += weights[i] * weights[i]; });
    // The offset is x·reach.
    Real x = 1, low = 0, high = 1, before = 0;
    bool lumps = false;
    MANYMAT_UNROLL_BY(1)
    for (int step = 0; step < most_steps; ++step) {
      const Root guess{poles[own], x * reach};
      const Sums sums = sums_at(guess, own);
      const Real square = weights[own] * weights[own], rest = guess.offset + (sums.near + sums.far);
      const Real excess = rest - square;  // the offset times the equation's left side
      if (step == 0 && !is_last && excess < 0) {
        own = r + 1, other = -other, reach = -reach;
        continue;
      }
      (excess > 0 ? high : low) = x;
      if (absolute(excess) <= 2 * eps * (absolute(guess.offset) + square + sums.far - sums.near) ||
          high - low <= 2 * eps * high || count == 1)
        return guess;
      if (before != 0 && excess / x / before > Real(0.1)) lumps = !lumps && !is_last;
      before = excess / x;

      // With the offset as y·other, the model is a y² - b y + c = 0.
      const Real lumped = lumps ? sums.near_slope : 0, ratio = other / guess.offset;
      const Real far = ((lumps ? 0 : sums.near_slope) + sums.far_slope) * (ratio - 1);
      const Real a = (rest + lumped - far) * ratio, c = square + lumped, b = a + c + far * (ratio - 1);
      const Real radius = square_root(absolute(b * b - 4 * a * c)) * (is_last ? -1 : 1);
      x = ((b > 0) != is_last ? 2 * c / (b + radius) : (b - radius) / (2 * a)) * (other / reach);
      if (!(low < x && x < high) || (step > patience && step % 2 == 0))
        x = low > 0 ? square_root(low) * square_root(high) : high / 64;
      if (!(low < x && x < high)) x = (low + high) / 2;
    }
    converged = false;
    return {poles[own], x * reach};
  }

  // The weight for which the computed roots are exact. With these, as Gu and Eisenstat showed, the vectors
  // are orthogonal however close the roots are.
  MANYMAT_INLINE Real exact_weight(int i, const Root* roots) const {
    const Real pole = poles[i];
    Real square = roots[i].distance_to(pole);
    each_in_line(0, count, [&](int r) {
      const Real factor = roots[r].distance_to(pole) * reciprocal(gap(pole, poles[r]));
      square *= r == i ? 1 : factor;
    });
    return square_root(absolute(square)) * (weights[i] < 0 ? -1 : 1);
  }

 private:
  // Σ zᵢ² tᵢ and Σ zᵢ² tᵢ² on each side of λ. With tᵢ = offset / (dᵢ - λ), at most 1, nothing overflows.
  struct Sums {
    Real near = 0, far = 0, near_slope = 0, far_slope = 0;
  };

  MANYMAT_INLINE Sums sums_at(Root guess, int left_out) const {
    Sums sums;
    each_in_line(0, count, [&](int i) {
      const Real t = guess.offset * reciprocal(guess.distance_to(poles[i]));
      const Real term = i == left_out ? 0 : weights[i] * weights[i] * t;
      const Real near = t < 0 ? term : 0, far = term - near;
      sums.near += near, sums.near_slope += near * t;
      sums.far += far, sums.far_slope += far * t;
    });
    return sums;
  }
};

}  // namespace manymat::kernel
