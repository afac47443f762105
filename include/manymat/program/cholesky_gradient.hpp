// The gradient of A = L Lᴴ from L and its gradient G: L⁻ᴴ M L⁻¹, where M is Hermitian and has the lower
// triangle of Lᴴ G / 2. A factor that failed gives zero if G is zero, since the loss then leaves it out.
#pragma once

#include "manymat/algorithm/substitution.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct CholeskyGradient {
  enum : unsigned char { factor, gradient, middle };

  static constexpr Traits traits{
      .name = "cholesky_gradient", .tile = middle, .updates = 0.5, .passes = 3, .usual_k = k_is_n};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{square_slot(dims.n, Part::lower, none),
             {dims.n, dims.n, Element::scalar, 1, 0, Part::lower, Sized::both},
             {dims.n, dims.n}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    const auto l = frame.template slot<factor>(), g = frame.template slot<gradient>();
    const MaskOf<S> has_failed = !is_finite(l(0, 0));
    if (frame.team.anywhere(has_failed)) {
      frame.team.share(l.rows, l.rows, [&](int r, int c) {
        l(r, c) = select(has_failed, S(r == c ? 1 : 0), l(r, c));
        if (c <= r) frame.verdict.finite = frame.verdict.finite & ((!has_failed) | is_zero(g(r, c)));
      });
      frame.team.sync();
    }

    auto m = frame.template tile<middle>();
    m.each([&](int i, int j) { m(i, j) = S(0); });
    MANYMAT_UNROLL_BY(1)
    for (int k = 0; k < frame.dims.n; ++k) {
      const auto in_row = [&](auto a, int c) { return c <= k ? a(k, c) : S(0); };
      subtract_outer(
          m, {m.rows.all(), m.columns.all(), true},
          [&](int i) { return conjugate(in_row(l, m.rows.index(i))) * RealOf<S>(-0.5); },
          [&](int j) { return in_row(g, m.columns.index(j)); });
    }
    m.store_hermitian();
    frame.team.sync();

    auto half = frame.template tile<middle>();
    solve_with<Part::lower, true>(l, half);
    half.each([&](int i, int j) {
      if (half.holds(i, j)) g(half.columns.index(j), half.rows.index(i)) = conjugate(half(i, j));
    });
    frame.team.sync();
    auto whole = frame.template tile<gradient>();
    solve_with<Part::lower, true>(l, whole);
    whole.store();
  }
};

}  // namespace manymat::kernel::program
