// A x = λ B x for positive definite B = L Lᴴ, by way of L⁻¹ A L⁻ᴴ. With k = n, the vectors too, for which
// Vᴴ B V = I.
#pragma once

#include "manymat/algorithm/cholesky.hpp"
#include "manymat/algorithm/hermitian.hpp"
#include "manymat/algorithm/substitution.hpp"

namespace manymat::kernel::program {

struct EighGeneral {
  static constexpr Traits traits{.name = "eigh_general",
                                 .tile = none,
                                 .passes = 3,
                                 .rotations = 1,
                                 .has_blocked_form = true,
                                 .condenses = true,
                                 .has_vendor_routine = true,
                                 .usual_k = 0};

  enum : unsigned char { metric = 4, board };

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    Slots slots = hermitian_slots(dims);
    slots.at[metric] = {dims.n, dims.n, Element::scalar, 1, none, Part::lower, Sized::both, true};
    slots.at[board] = vector_slot(dims.n, Element::scalar);
    return slots;
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    run_with<EighGeneral>(frame);
  }

  // `Steps` is this, or the form by panels, and has the three functions below.
  template <class Steps, class Frame>
  static MANYMAT_INLINE void run_with(Frame& frame) {
    using S = typename Frame::Scalar;
    using Real = RealOf<S>;
    using Index = IndexOf<S>;
    const auto team = frame.team;
    const auto a = strided(frame.template slot<0>()), b = strided(frame.template slot<metric>());
    Real* const spare = frame.template slot<2>().data;
    const int n = frame.dims.n;
    // Beyond its size B is the identity, which must have no say in its scale.
    const auto pad = [&](S value) {
      team.share(n, [&](int k) { b(k, k) = select(Index(k) < frame.size, b(k, k), value); });
    };
    pad(S(0));
    mirror(team, a, n);
    mirror(team, b, n);
    const Index of_a = normalise(team, a, n, n, spare, frame.verdict);
    const Index of_b = normalise(team, b, n, n, spare, frame.verdict);
    pad(S(1));

    Steps::factorise(frame);
    Steps::template divide<false>(frame);
    team.share(n, [&](int r) {
      for (int column = 0; column <= r; ++column) {
        const S below = a(r, column);
        a(r, column) = conjugate(a(column, r));
        a(column, r) = conjugate(below);
      }
    });
    team.sync();
    Steps::template divide<false>(frame);
    mirror(team, a, n);

    // With a sound factor, only a B whose condition is beyond the type's range makes this overflow.
    Verdict<S> reduced;
    const Index of_c = normalise(team, a, n, n, spare, reduced);
    frame.verdict.fail_if((!reduced.finite) & (real_part(b(n - 1, n - 1)) > Real(0)), out_of_domain);
    Steps::solve_reduced(frame, of_a - of_b + of_c);
    if (frame.extents().k == 0) return;

    Steps::template divide<true>(frame);
    const Index half = Index(nearest_whole(Real(of_b) * Real(0.5) - Real(0.25)));
    const Real odd = select(half + half == of_b, Real(1), Real(LaneOf<S>(1.4142135623730951)));
    team.share(n, [&](int k) {
      Real largest(0);
      each_in_line(0, n, [&](int r) { largest = maximum(largest_part(a(r, k)), largest); });
      const Real scale = unit_scale(largest);
      turn_column(a, n, k, S(scale * odd));
      fix_phase(a, n, k);
      const PowerOfTwo<Real> unscaled(half - exponent_of(scale));
      for (int r = 0; r < n; ++r) a(r, k) = unscaled(a(r, k));
    });
  }

  // B = L Lᴴ. Ends with a sync().
  template <class Frame>
  static MANYMAT_INLINE void factorise(Frame& frame) {
    auto l = in_place<metric>(frame);
    cholesky(l, {frame.template slot<board>().data}, frame.verdict);
    frame.team.sync();
  }

  // A ← L⁻¹ A, or L⁻ᴴ A. Ends with a sync().
  template <bool Adjoint, class Frame>
  static MANYMAT_INLINE void divide(Frame& frame) {
    auto a = in_place<0>(frame);
    solve_with<Part::lower, Adjoint>(in_place<metric>(frame).slot, a);
    frame.team.sync();
  }

  template <class Frame, class Index>
  static MANYMAT_INLINE void solve_reduced(Frame& frame, Index exponent) {
    solve_hermitian(frame, exponent);
  }

 private:
  // A tile that stays in its slot, whose threads do not all take the same number of turns.
  template <int Number, class Frame>
  static MANYMAT_INLINE auto in_place(Frame& frame) {
    using Loose = Team<Frame::Team::P, Frame::Team::Q, false>;
    const auto slot = frame.template slot<Number>();
    const int n = frame.dims.n;
    return Tile<Loose, typename Frame::Scalar, dynamic, dynamic>(Loose(frame.team.rank),
                                                                 {slot.data, n, n, slot.pitch});
  }
};

}  // namespace manymat::kernel::program
