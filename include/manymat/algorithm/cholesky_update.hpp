// The factor of L Lᴴ ± V Vᴴ. Column by column, a rotation with each vector takes that vector's entry into the
// diagonal. For a downdate it is hyperbolic, in the mixed form that is stable.
#pragma once

#include "manymat/kernel/lines.hpp"
#include "manymat/kernel/verdict.hpp"

namespace manymat::kernel {

namespace detail {

// Takes (d, x) to (r, 0), where r² = |d|² ± |x|², and leaves r in d. That is zero if there is no such r.
template <class S>
class Absorption {
  using Real = RealOf<S>;

 public:
  MANYMAT_INLINE Absorption(S& diagonal, S entry, bool is_downdate) : is_downdate_(is_downdate) {
    const Real scale = unit_scale(maximum(largest_part(diagonal), largest_part(entry)));
    const S d = diagonal * scale, x = entry * scale;
    const Real squared =
        is_downdate ? real_part((d - x) * conjugate(d + x)) : squared_modulus(d) + squared_modulus(x);
    const MaskOf<S> exists = squared > Real(0);
    const Root<Real> r = root_and_inverse(select(exists, squared, Real(1)));
    own_ = select(exists, conjugate(d) * r.inverse, S(1));
    other_ = select(exists, conjugate(x) * (is_downdate ? -r.inverse : r.inverse), S(0));
    const S over = is_downdate ? inverse_near_one(select(exists, conjugate(d), S(1))) : S(r.inverse);
    kept_ = select(exists, (is_downdate ? S(r.value) : d) * over, S(1));
    lost_ = select(exists, x * over, S(0));
    diagonal = S(select(
        exists, r.value * power_of_two_like(Real(0), -exponent_of(scale * Real(0.5))) * Real(0.5), Real(0)));
  }

  MANYMAT_INLINE void operator()(S& l, S& v) const {
    const S turned = plus_product(own_ * l, other_, v);
    v = minus_product(kept_ * v, lost_, is_downdate_ ? turned : l);
    l = turned;
  }

 private:
  bool is_downdate_;
  S own_, other_, kept_, lost_;
};

}  // namespace detail

// In L's place, with zeros above it. V is n x k with k > 0, and is destroyed.
template <class Team, class Factor, class Vectors, class S = typename Factor::Element>
MANYMAT_INLINE void update_cholesky(Team team, Factor l, Vectors v, int n, int k, bool is_downdate,
                                    Verdict<S>& verdict) {
  FiniteCheck<S> check;
  team.share(n, k, [&](int r, int c) { check.add(v(r, c)); });
  team.sync();
  each_step<Factor>(n, [&](int j) {
    S diagonal = l(j, j);
    check.add(diagonal);
    MANYMAT_UNROLL_BY(1)
    for (int c = 0; c < k; ++c) {
      const detail::Absorption<S> absorb(diagonal, v(j, c), is_downdate);
      pipelined<S, Team::size, 2>(
          j + 1 + team.rank, n,
          [&](int i) {
            return Held<S, 2>{l(i, j), v(i, c)};
          },
          [&](int i, Held<S, 2> row) {
            if (c == 0) check.add(row.at[0]), l(j, i) = S(0);
            absorb(row.at[0], row.at[1]);
            l(i, j) = row.at[0], v(i, c) = row.at[1];
          });
    }
    verdict.fail_if(is_zero(diagonal), j + 1);
    team.sync();
    if (team.rank == 0) l(j, j) = diagonal;
  });
  verdict.require(check);
}

}  // namespace manymat::kernel
