// A = Z T Zᴴ for A near 1: reflections to Hessenberg form, and then Francis's iteration. T is triangular, but
// for a real matrix it keeps a 2 x 2 block for each conjugate pair.
#pragma once

#include "manymat/algorithm/short_reflection.hpp"
#include "manymat/algorithm/two_by_two.hpp"

namespace manymat::kernel {

// Real matrices take two shifts at once.
template <class S>
inline constexpr int bulge_order = is_complex<S> ? 2 : 3;

// The first and last rows of the block that is being swept; both zero when there is none.
template <class Index>
struct ActiveBlock {
  Index low, high;
};

// Without vectors, Z is left alone, and so are the parts of T that no eigenvalue depends on.
template <class Team, class View, class S = typename View::Element>
class Schur {
  using Real = RealOf<S>;
  using Index = IndexOf<S>;
  using Mask = MaskOf<S>;
  static constexpr int order = bulge_order<S>;

 public:
  MANYMAT_INLINE Schur(Team team, View h, View z, int n, bool has_vectors)
      : team_(team), h_(h), z_(z), n_(n), has_vectors_(has_vectors), high_(n - 1), end_(n) {}

  // Fills `values` in the order of T's diagonal, the upper of a pair first. Ends with a sync().
  MANYMAT_INLINE void compute(Complex<Real>* values, Real* betas, Verdict<S>& verdict) {
    reduce_to_hessenberg(betas);
    iterate(*this, values, verdict);
  }

  // The same from Hessenberg form. `sweeps` is this, or has its own find_block() and chase().
  template <class Sweeps>
  MANYMAT_INLINE void iterate(Sweeps&& sweeps, Complex<Real>* values, Verdict<S>& verdict) {
    const int most_sweeps = 30 * larger(n_, 10);
    MANYMAT_UNROLL_BY(1)
    for (int sweep = 0;; ++sweep) {
      deflate(sweeps);
      if (sweep == most_sweeps || !team_.anywhere(high_ > Index(0))) break;
      const Held<S, order> first = first_column();
      sweeps.chase(first, {low_, high_}, has_vectors_ ? 0 : lowest(low_), end_);
    }
    verdict.fail_if(high_ > Index(0), not_converged);
    if constexpr (is_complex<S>)
      team_.share(n_, [&](int k) { values[k] = h_(k, k); });
    else
      split_blocks(values);
    team_.sync();
  }

 private:
  MANYMAT_INLINE void reduce_to_hessenberg(Real* betas) {
    each_step<View>(n_ - 1, [&](int k) {
      const auto reflector = reflector_of(team_, h_.from(k + 1, k), n_ - k - 1);
      if (team_.rank == 0) betas[k] = reflector.beta;
      if (!is_complex<S> && reflector.length == 1) return;
      reflect_columns(team_, reflector, h_.from(k + 1, k + 1), n_ - k - 1);
      team_.sync();
      reflect_columns<true>(team_, reflector, h_.transposed().from(k + 1, 0), n_);
      team_.sync();
    });
    team_.sync();
    if (has_vectors_) accumulate_bordered(team_, h_, betas, z_, n_);
    team_.share(n_ - 1, [&](int k) {
      h_(k + 1, k) = S(betas[k]);
      for (int r = k + 2; r < n_; ++r) h_(r, k) = S(0);
    });
    team_.sync();
  }

  // Zeroes what is negligible below the diagonal, and finds the last block that still needs a sweep. The test
  // is that of Ahues and Tisseur, which spares small eigenvalues. It eases as the sweeps without progress
  // mount up.
  template <class Sweeps>
  MANYMAT_INLINE void deflate(const Sweeps& sweeps) {
    const Real eps(FormatOf<S>::epsilon);
    const int rows = highest(high_) + 1;
    team_.share(rows - 1, [&](int k) {
      const S a = h_(k, k), d = h_(k + 1, k + 1);
      const Real below = sum_of_parts(h_(k + 1, k)), above = sum_of_parts(h_(k, k + 1));
      const Real local = sum_of_parts(a) + sum_of_parts(d) + select(stalled_ < Index(20), Real(0), Real(1));
      const Mask is_harmless =
          (below * above <= eps * sum_of_parts(d) * sum_of_parts(a - d)) | (stalled_ >= Index(6));
      const Mask splits = ((below <= eps * local) & is_harmless) | (below <= least_square<S>());
      h_(k + 1, k) = select(splits & (Index(k) < high_), S(0), h_(k + 1, k));
    });
    team_.sync();
    const Index before = high_;
    const ActiveBlock<Index> block = sweeps.find_block(rows);
    low_ = block.low, high_ = block.high;
    stalled_ = select(high_ == before, stalled_ + Index(1), Index(0));
    until_exception_ =
        select((high_ == before) & (until_exception_ > Index(0)), until_exception_ - Index(1), Index(10));
  }

  MANYMAT_INLINE ActiveBlock<Index> find_block(int rows) const {
    Index start(0), low(0), high(0);
    each_in_line(1, rows, [&](int k) {
      start = select(is_zero(h_(k, k - 1)), Index(k), start);
      const Mask is_long = start <= Index(k + 1 - order);
      low = select(is_long, start, low);
      high = select(is_long, Index(k), high);
    });
    return {low, high};
  }

  // The entry at (row, column) from the diagonal's entry `at`, in each lane.
  MANYMAT_INLINE S near(Index at, int row, int column) const {
    return gather<dynamic>(&h_(row, column), h_.down + h_.across, end_ - larger(row, column), at);
  }

  // Of the shift polynomial in the active block.
  MANYMAT_INLINE Held<S, order> first_column() {
    if (!any(high_ > Index(0))) return {};
    end_ = has_vectors_ ? n_ : highest(high_) + 1;
    const Index last = maximum(high_ - Index(1), Index(0));
    const S c = near(last, 1, 0), d = near(last, 1, 1);
    const TwoByTwo<S> corner(near(last, 0, 0), near(last, 0, 1), c, d);
    // Shifts that have nothing to do with the eigenvalues break a cycle, such as that of a permutation
    // matrix.
    const Mask is_stuck = until_exception_ == Index(0);
    const Real size = sum_of_parts(c) + sum_of_parts(near(maximum(last - Index(1), low_), 1, 0));
    const S shift = select(is_stuck, d + scalar_from<S>(0.75, 0.25) * size, corner.nearer);
    const S top = near(low_, 0, 0) - shift, below = near(low_, 1, 0);
    if constexpr (is_complex<S>) {
      return {top, below};
    } else {
      // (H - shift)² + width², scaled against underflow
      const Real width = select(is_stuck, size * Real(LaneOf<S>(0.66)), corner.width);
      const Real scale = unit_scale(absolute(top) + absolute(below) + width), lead = below * scale;
      return {lead * near(low_, 0, 1) + top * (top * scale) + width * (width * scale),
              lead * (top + (near(low_, 1, 1) - shift)), lead * near(low_, 2, 1)};
    }
  }

  MANYMAT_INLINE void chase(const Held<S, order>& first, ActiveBlock<Index> /*block*/, int top, int /*end*/) {
    MANYMAT_UNROLL_BY(1)
    for (int k = 0; k + order <= n_ && team_.anywhere(Index(k) < high_); ++k)
      move_bulge<order>(k, top, first);
    if constexpr (order == 3)
      if (team_.anywhere(Index(n_ - 2) < high_)) move_bulge<2>(n_ - 2, top, first);
    team_.sync();
  }

  template <int Order>
  MANYMAT_INLINE void move_bulge(int k, int top, const Held<S, order>& first) {
    const Mask is_active = (low_ <= Index(k)) & (Index(k) < high_), starts = low_ == Index(k);
    const View behind = h_.from(k, larger(k - 1, 0));
    const Mask follows = is_active & !starts;
    const Real beta = transform<Order>(k, top, smaller(end_, k + Order + 1), is_active, [&] {
      Held<S, Order> x;
      each<Order>([&](int i) { x.at[i] = k == 0 ? first.at[i] : select(starts, first.at[i], behind(i, 0)); });
      return x;
    });
    if (team_.rank == 0 && any(follows))
      each<Order>([&](int i) { behind(i, 0) = select(follows, i == 0 ? S(beta) : S(0), behind(i, 0)); });
  }

  // T ← H T Hᴴ at index k, whose columns end at row `bottom`, for the H that takes vector() to β e₁. Returns
  // β.
  template <int Order, class Vector>
  MANYMAT_INLINE Real transform(int k, int top, int bottom, Mask wanted, const Vector& vector) {
    ShortReflector<S, Order> reflector{};
    if (any(wanted)) {
      const Held<S, Order> x = vector();
      const Strip<Order, false, Team, View> left(team_, h_.from(k, 0), k, end_);
      const Strip<Order, true, Team, View> vectors(team_, z_.transposed().from(k, 0), 0,
                                                   has_vectors_ ? n_ : 0);
      reflector = {x, wanted};
      left.apply(reflector);
      if (has_vectors_) vectors.apply(reflector);
    }
    team_.sync();
    if (any(wanted))
      Strip<Order, true, Team, View>(team_, h_.transposed().from(k, 0), top, bottom).apply(reflector);
    return reflector.beta;
  }

  // Finds the eigenvalues of the real form, and makes those of its blocks triangular that have real ones.
  MANYMAT_INLINE void split_blocks(Complex<Real>* values) {
    if (team_.rank == 0) values[0] = Complex<Real>(h_(0, 0));
    MANYMAT_UNROLL_BY(1)
    for (int k = 0; k + 1 < n_; ++k) {
      const S c = h_(k + 1, k), d = h_(k + 1, k + 1);
      const Mask is_block = !is_zero(c);
      if (team_.rank == 0) values[k + 1] = Complex<Real>(d);
      if (!team_.anywhere(is_block)) continue;
      const TwoByTwo<S> block(h_(k, k), h_(k, k + 1), c, d);
      if (team_.rank == 0) {
        values[k] = select(is_block, Complex<Real>(block.farther, block.width), values[k]);
        values[k + 1] = select(is_block, Complex<Real>(block.nearer, -block.width), values[k + 1]);
      }
      const Mask splits = is_block & is_zero(block.width);
      if (!has_vectors_ || !team_.anywhere(splits)) continue;
      transform<2>(k, 0, k + 2, splits, [&] { return Held<S, 2>{block.lead, c}; });
      team_.sync();
      if (team_.rank == 0) {
        h_(k, k) = select(splits, block.farther, h_(k, k));
        h_(k + 1, k) = select(splits, S(0), c);
        h_(k + 1, k + 1) = select(splits, block.nearer, d);
      }
      team_.sync();
    }
  }

  Team team_;
  View h_, z_;
  int n_;
  bool has_vectors_;
  Index low_ = Index(0), high_;  // of the active block
  Index stalled_ = Index(0), until_exception_ = Index(10);
  int end_;  // of the rows and columns that are kept up to date
};

}  // namespace manymat::kernel
