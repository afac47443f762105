// Right eigenvectors from the Schur form. Those of a real matrix are packed: a conjugate pair has the real
// part of its first vector in its first column, and the imaginary part in its second.
#pragma once

#include "manymat/algorithm/scaling.hpp"
#include "manymat/algorithm/spectrum.hpp"

namespace manymat::kernel {

// How column j belongs with its neighbours.
template <class S>
struct Packing {
  using Real = RealOf<S>;

  int j, before, after;
  MaskOf<S> is_first = false, is_second = false;

  MANYMAT_INLINE Packing(const Complex<Real>* values, int n, int column)
      : j(column), before(larger(j - 1, 0)), after(smaller(j + 1, n - 1)) {
    if constexpr (!is_complex<S>) is_first = values[j].im > Real(0), is_second = values[j].im < Real(0);
  }

  // Row r of the pair's first vector.
  template <class View>
  MANYMAT_INLINE Complex<Real> entry(View v, int r) const {
    if constexpr (is_complex<S>)
      return v(r, j);
    else
      return {select(is_second, v(r, before), v(r, j)),
              select(is_second, v(r, j), select(is_first, v(r, after), Real(0)))};
  }

  MANYMAT_INLINE S own_part(Complex<Real> x) const {
    if constexpr (is_complex<S>)
      return x;
    else
      return select(is_second, x.im, x.re);
  }

  MANYMAT_INLINE Complex<Real> of_first(Complex<Real> x) const { return select(is_second, conjugate(x), x); }
};

namespace detail {

// A pivot that is lost in rounding is replaced, as for a defective matrix.
template <class Real>
MANYMAT_INLINE Divisor<Complex<Real>> bounded_divisor(Complex<Real> pivot, Real least) {
  return Divisor<Complex<Real>>(select(largest_part(pivot) < least, Complex<Real>(least), pivot));
}

// [a b; c d] x = r with partial pivoting, in r's place.
template <class C, class Real>
MANYMAT_INLINE void solve_two(C a, C b, C c, C d, C& first, C& second, Real least) {
  const auto swaps = sum_of_parts(c) > sum_of_parts(a);
  swap_where(swaps, a, c);
  swap_where(swaps, b, d);
  swap_where(swaps, first, second);
  const auto divide = bounded_divisor(a, least);
  const C multiplier = divide(c);
  second = bounded_divisor(minus_product(d, multiplier, b), least)(minus_product(second, multiplier, first));
  first = divide(minus_product(first, b, second));
}

}  // namespace detail

// Replaces T, which is near 1, by its eigenvectors, a row at a time from the bottom. A column is scaled down
// as soon as an entry outgrows 4, so none overflows. `sums` is scratch, two rows of n. Ends with a sync().
template <class Team, class View, class Sums, class S = typename View::Element, class Real = RealOf<S>>
MANYMAT_INLINE void substitute_vectors(Team team, View t, int n, const Complex<Real>* values, Sums sums) {
  using C = Complex<Real>;
  const Real eps(FormatOf<S>::epsilon);
  MANYMAT_UNROLL_BY(1)
  for (int i = n - 1; i >= 0; --i) {
    // The second row of a block only leaves its sums, and is solved together with the first.
    const Packing<S> row(values, n, i);
    const int next = row.after;
    const S a = t(i, i), b = t(i, next), c = t(next, i), d = t(next, next);
    team.share(n - i, [&](int offset) {
      const int j = i + offset;
      S total = next == i ? S(0) : select(row.is_first, S(0), -(b * t(next, j)));
      each_in_line(i + 2, smaller(j + 2, n), [&](int l) { total = minus_product(total, t(i, l), t(l, j)); });
      sums(i % 2, j) = total;
    });
    team.sync();
    team.share(any(!row.is_second) ? n - i : 0, [&](int offset) {
      const Packing<S> column(values, n, i + offset);
      const int j = column.j;
      const C value = column.of_first(values[j]);
      const Real least = eps * maximum(sum_of_parts(value), eps * Real(n));
      const C given = column.entry(sums, i % 2);
      C x = j == i ? C(1) : detail::bounded_divisor(C(a) - value, least)(given), y(0);
      MaskOf<S> is_own = j == i;
      if constexpr (!is_complex<S>) {
        if (any(row.is_first)) {
          C first = given, second = column.entry(sums, next % 2);
          detail::solve_two(C(a) - value, C(b), C(c), C(d) - value, first, second, least);
          if (j <= next)
            first = C((a - d) * Real(0.5), value.im), second = C(c), is_own = is_own | row.is_first;
          x = select(row.is_first, first, x);
          y = select(row.is_first, second, y);
        }
      }
      const Real size = maximum(largest_part(x), largest_part(y));
      const MaskOf<S> grows = (!row.is_second) & (!is_own) & (size > Real(4));
      const Real scale = select(grows | is_own, unit_scale(size), Real(1));
      if (any(grows))
        pipelined<S, 1>(
            i + 1, column.after + 1, [&](int l) { return t(l, j); },
            [&](int l, S entry) { t(l, j) = select(grows, entry * scale, entry); });
      t(next, j) = select(row.is_first, column.own_part(y * scale), t(next, j));
      t(i, j) = select(row.is_second, t(i, j), column.own_part(x * scale));
    });
    team.sync();
  }
}

// Z ← 2^exponents Z X. Ends with a sync().
template <class Team, class View, class Real, class S = typename View::Element>
MANYMAT_INLINE void multiply_by_vectors(Team team, View z, View x, int n, const Real* exponents) {
  team.share(n, [&](int r) {
    const Real scale = power_of_two_like(Real(0), IndexOf<S>(exponents[r]));
    S overwritten(0);
    for (int j = n - 1; j >= 0; --j) {
      S total = overwritten * x(smaller(j + 1, n - 1), j);
      each_in_line(0, j + 1, [&](int l) { total = plus_product(total, z(r, l), x(l, j)); });
      overwritten = z(r, j);
      z(r, j) = total * scale;
    }
  });
  team.sync();
}

// X = Z, with each vector scaled to length 1. Ends with a sync().
template <class Team, class View, class Real, class S = typename View::Element>
MANYMAT_INLINE void store_unit_vectors(Team team, View z, View x, int n, const Complex<Real>* values) {
  team.share(n, [&](int j) {
    const Packing<S> column(values, n, j);
    Real largest(0), squares(0);
    each_in_line(0, n, [&](int r) { largest = maximum(largest_part(column.entry(z, r)), largest); });
    const Real scale = unit_scale(largest);
    // In one long sum, terms that are alike all round the same way.
    constexpr int block = 16;
    for (int first = 0; first < n; first += block) {
      Real part(0);
      each_in_line(first, smaller(first + block, n),
                   [&](int r) { part = part + squared_modulus(column.entry(z, r) * scale); });
      squares = squares + part;
    }
    const Real inverse = root_and_inverse(squares).inverse;
    each_in_line(0, n, [&](int r) { x(r, j) = (z(r, j) * scale) * inverse; });
  });
  team.sync();
}

// Whether ‖A V - V Λ‖₁ is within a few n·ulp·‖A‖₁, for every thread. Ends with a sync().
template <class Team, class Original, class View, class Real, class S = typename View::Element>
MANYMAT_INLINE MaskOf<S> has_small_residual(Team team, Original a, View v, int n, const Complex<Real>* values,
                                            PowerOfTwo<Real> to_original, Real* errors, Real* norms) {
  team.share(n, [&](int j) {
    const Packing<S> column(values, n, j);
    Real error(0), norm(0);
    for (int r = 0; r < n; ++r) {
      S total = -column.own_part(column.entry(v, r) * column.of_first(to_original(values[j])));
      each_in_line(0, n, [&](int l) { total = plus_product(total, a(r, l), v(l, j)); });
      error = error + sum_of_parts(total);
      norm = norm + largest_part(a(r, j));
    }
    errors[j] = error;
    norms[j] = norm;
  });
  team.sync();
  Real norm(0);
  each_in_line(0, n, [&](int j) { norm = maximum(norms[j], norm); });
  const Real allowed = norm * Real(5 * FormatOf<S>::epsilon) * Real(n);
  MaskOf<S> is_small = true;
  each_in_line(0, n, [&](int j) { is_small = is_small & (errors[j] <= allowed); });
  team.sync();
  return is_small;
}

// Unpacks the vectors, and gives both them and the values their final scale, phase and order.
template <class Team, class Real, class Packed, class Vectors>
MANYMAT_INLINE void present(Team team, Complex<Real>* values, PowerOfTwo<Real> unscaled, Packed packed,
                            Vectors vectors, int n, bool has_vectors, Real* spare) {
  team.share(has_vectors ? n : 0, [&](int j) {
    const Packing<typename Packed::Element> column(values, n, j);
    each_in_line(0, n, [&](int r) { vectors(r, j) = column.of_first(column.entry(packed, r)); });
    fix_phase(vectors, n, j);
  });
  team.sync();
  team.share(n, [&](int j) { values[j] = unscaled(values[j]); });
  team.sync();
  sort_values(team, values, n, IndexOf<Real>(n), spare, [](Complex<Real> x, Complex<Real> y) {
    return (x.re < y.re) | ((x.re == y.re) & (x.im < y.im));
  });
  if (has_vectors) sort_columns(team, vectors, n, n, spare);
}

}  // namespace manymat::kernel
