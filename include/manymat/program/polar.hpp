// A = Q P with Q = U Vᴴ and P = V Σ Vᴴ, for m >= n and k = 1. With k = m, A is the transpose of the user's
// matrix, whose P is output 2. The flag asks for a Q of determinant +1.
#pragma once

#include "manymat/algorithm/bidiagonal.hpp"
#include "manymat/algorithm/recombination.hpp"

namespace manymat::kernel::program {

struct Polar {
  static constexpr Traits traits{.name = "polar", .tile = none, .passes = 2, .rotations = 2, .usual_k = 0};

  enum : unsigned char { left, right, scratch, rotations, long_positive };

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    const int long_side = dims.k > 1 ? dims.m : 0;
    return {{{dims.m, dims.n, Element::scalar, 0, 0},
             {dims.n, dims.n, Element::scalar, none, 1},
             {Bands<float>::rows, larger(dims.n, long_side), Element::real},
             {rotation_rows(dims.n, 2), dims.n, Element::complex},
             {long_side, long_side, Element::scalar, none, 2}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    using Real = RealOf<S>;
    const auto team = frame.team;
    // W is the conjugate of V, so W Σ Wᴴ in its place is P in the slot.
    const auto u = strided(frame.template slot<left>());
    const auto w = strided(frame.template slot<right>()).transposed();
    const Bands<Real> bands(frame.template slot<scratch>());
    const auto turns = frame.template slot<rotations>();
    S* const buffer = reinterpret_cast<S*>(turns.data);
    const int m = frame.dims.m, n = frame.dims.n;
    const PowerOfTwo<Real> unscaled(-normalise(team, u, m, n, bands.spare, frame.verdict));
    const MaskOf<S> is_mirrored = decompose(team, u, m, n, n, w, bands, turns, frame.verdict);
    take_signs(team, bands, n, is_mirrored, !is_complex<S> && frame.options.flag);

    const bool is_transposed = frame.extents().k > 1;
    if (is_transposed)
      recombine_hermitian(team, u, m, n, bands.d, unscaled,
                          strided(frame.template slot<long_positive>()).transposed(), bands.spare, buffer);
    recombine(team, u, m, bands.e, w, n, buffer);
    if (!is_transposed) recombine_hermitian(team, w, n, n, bands.d, unscaled, w, bands.spare, buffer);
  }

 private:
  // Moves the values' signs to bands.e. A reflection becomes the nearest rotation if the least value takes
  // the other sign. Ends with a sync().
  template <class Team, class Real, class Mask>
  static MANYMAT_INLINE void take_signs(Team team, Bands<Real> bands, int n, Mask is_mirrored,
                                        bool is_proper) {
    using Index = IndexOf<Real>;
    const auto sign_if = [](Mask negative) { return select(negative, Real(-1), Real(1)); };
    Index flipped(-1);
    if (is_proper) {
      Real sign = sign_if(is_mirrored), least(FormatOf<Real>::largest);
      each_in_line(0, n, [&](int k) {
        sign = sign * sign_if(bands.d[k] < Real(0));
        flipped = select(absolute(bands.d[k]) <= least, Index(k), flipped);
        least = minimum(absolute(bands.d[k]), least);
      });
      flipped = select(sign < Real(0), flipped, Index(-1));
      team.sync();
    }
    team.share(n, [&](int k) {
      bands.e[k] = sign_if(bands.d[k] < Real(0)) * sign_if(Index(k) == flipped);
      bands.d[k] = bands.d[k] * bands.e[k];
    });
    team.sync();
  }
};

}  // namespace manymat::kernel::program
