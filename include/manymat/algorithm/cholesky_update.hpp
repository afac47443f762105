// The factor of L Lᴴ ± V Vᴴ. Row by row, a reflection gathers V's entries in one column, and a rotation takes
// that entry into the diagonal. For a downdate it is hyperbolic, in the mixed form that is stable. A rotation
// for each vector would round L as many times.
#pragma once

#include "manymat/algorithm/reflection.hpp"
#include "manymat/kernel/verdict.hpp"

namespace manymat::kernel {

namespace detail {

template <class Real>
MANYMAT_INLINE Real unscaled(Real x, Real scale) {
  return PowerOfTwo<Real>(-exponent_of(scale))(x);
}

// Width sums, whose errors do not grow with the count: each run of terms starts with what the last one lost.
template <class S, int Width, class AddTerms>
MANYMAT_INLINE Held<S, Width> long_sums(int count, const AddTerms& add_terms) {
  constexpr int run = 16;
  Held<S, Width> totals, parts;
  each<Width>([&](int g) { totals.at[g] = parts.at[g] = S(0); });
  MANYMAT_UNROLL_BY(1)
  for (int first = 0; first < count; first += run) {
    each_in_line(first, smaller(first + run, count), [&](int c) { add_terms(c, parts); });
    each<Width>([&](int g) {
      const S before = totals.at[g];
      totals.at[g] = before + parts.at[g];
      parts.at[g] = parts.at[g] - (totals.at[g] - before);
    });
  }
  return totals;
}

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
    diagonal = S(select(exists, unscaled(r.value, scale), Real(0)));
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

// I - γ u uᴴ, which takes x, the first row of V brought near 1, to β at one place. There u is x - β.
template <class Vectors, class S = typename Vectors::Element>
struct Gathering {
  using Real = RealOf<S>;

  Vectors v;
  int k, place;
  Real scale, beta;
  S gamma;

  MANYMAT_INLINE Gathering(Vectors rows, int length, int target) : v(rows), k(length), place(target) {
    Real largest(0);
    each_in_line(0, k, [&](int c) { largest = maximum(largest_part(v(0, c)), largest); });
    scale = unit_scale(largest);
    const auto add_square = [&](int c, auto& sum) { sum.at[0] = sum.at[0] + squared_modulus(x(c)); };
    const Real norm = square_root(detail::long_sums<Real, 1>(k, add_square).at[0]);
    S head = x(place);
    beta = select(real_part(head) < Real(0), norm, -norm);
    gamma = Reflector<Strided<S>>({&head, 0, 0}, 1, beta).gamma;
  }

  MANYMAT_INLINE S x(int c) const { return v(0, c) * scale; }
};

// Reflects the `count` rows after the first, which are dealt out to the threads in turn.
struct ReflectByThreads {
  template <class Team, class Vectors, class S>
  MANYMAT_INLINE void operator()(Team team, const Gathering<Vectors, S>& h, int count) const {
    constexpr int width = group_width<decltype(h.v.transposed()), Team::size>;
    each_group<width, Team::size>(team.rank, 1, 1 + count, [&](auto rows) {
      auto along = detail::long_sums<S, decltype(rows)::width>(h.k, [&](int c, auto& sums) {
        const S x = conjugate(h.x(c));
        rows.each([&](int g, int i) { sums.at[g] = plus_product(sums.at[g], x, h.v(i, c)); });
      });
      rows.each([&](int g, int i) {
        along.at[g] = h.gamma * (along.at[g] - h.v(i, h.place) * h.beta);
        h.v(i, h.place) = h.v(i, h.place) + along.at[g] * h.beta;
      });
      each_in_line(0, h.k, [&](int c) {
        const S x = h.x(c);
        rows.each([&](int g, int i) { h.v(i, c) = minus_product(h.v(i, c), x, along.at[g]); });
      });
    });
  }
};

// In L's place, with zeros above it. V is n x k with k > 0, and is destroyed.
template <class Team, class Factor, class Vectors, class S, class Reflect = ReflectByThreads>
MANYMAT_INLINE void update_cholesky(Team team, Factor l, Vectors v, int n, int k, bool is_downdate,
                                    Verdict<S>& verdict, const Reflect& reflect = {}) {
  FiniteCheck<S> check;
  team.share(n, k, [&](int r, int c) { check.add(v(r, c)); });
  team.sync();
  each_step<Factor>(n, [&](int j) {
    // A zero column of L uses up a vector. Since they take turns, it stays exactly zero until all are gone.
    const int c = j % k;
    S diagonal = l(j, j), entry = v(j, c);
    check.add(diagonal);
    if (k > 1) {
      const Gathering<Vectors> gathering(v.from(j, 0), k, c);
      reflect(team, gathering, n - j - 1);
      entry = S(detail::unscaled(gathering.beta, gathering.scale));
    }
    const detail::Absorption<S> absorb(diagonal, entry, is_downdate);
    pipelined<S, Team::size, 2>(
        j + 1 + team.rank, n,
        [&](int i) {
          return Held<S, 2>{l(i, j), v(i, c)};
        },
        [&](int i, Held<S, 2> row) {
          check.add(row.at[0]);
          absorb(row.at[0], row.at[1]);
          l(j, i) = S(0), l(i, j) = row.at[0], v(i, c) = row.at[1];
        });
    verdict.fail_if(is_zero(diagonal), j + 1);
    team.sync();
    if (team.rank == 0) l(j, j) = diagonal;
  });
  verdict.require(check);
}

}  // namespace manymat::kernel
