// A matrix on its way to condensed form. Its updates are saved up, so that each step only reads it: the true
// entry is a(i, j) - Σₜ term(0, t)[i] term(1, t)[j]. Side 0 is along a column, and side 1 along a row.
#pragma once

#include "manymat/algorithm/reflection.hpp"
#include "manymat/blocked/matrix_vector.hpp"
#include "manymat/blocked/product.hpp"
#include "manymat/blocked/room.hpp"

namespace manymat::kernel::blocked {

template <class S, Panels Plan>
class Deferred {
  using Real = RealOf<S>;

 public:
  // With no updates saved up.
  MANYMAT_INLINE explicit Deferred(const Room<S, Plan>& room) : room_(room), a_(room.reflections()) {}

  // Of the update that is being built, or of the one after it.
  MANYMAT_INLINE S* term(int side, int ahead = 0) const { return &terms(side).at(count_ + ahead, 0); }
  MANYMAT_INLINE S& tau(int side, int k) const { return room_.taus(side)[k]; }

  // Calls f(i) for each index of that side from `from` on.
  template <class F>
  MANYMAT_INLINE void share(int side, int from, const F& f) const {
    MANYMAT_UNROLL_BY(1)
    for (int i = from + threadIdx.x; i < extent(side); i += blockDim.x) f(i);
  }

  // Calls use(i, entry) along column k, or row k.
  template <int Side, class Use>
  MANYMAT_INLINE void read_line(int k, int from, const Use& use) const {
    const Grid<S> across = terms(1 - Side).from(0, k);
    share(Side, from, [&](int i) {
      const S stored = Side == 0 ? a_.at(i, k) : a_.at(k, i);
      use(i, stored - combination(Side, i, across.data, across.down));
    });
  }

  // Finds H = I - τ v vᴴ, for which Hᴴ takes the true line k to β at `from`, and returns β. v starts with 1,
  // takes the line's place, and becomes term(Side). Entries from `first_read` up to there go to before(i,
  // entry). A Hermitian matrix's row, which is faster to reach, stands for its column. Ends with a sync().
  template <int Side, bool Hermitian = false, class Before>
  MANYMAT_INLINE Real reflect(int k, int first_read, int from, const Before& before) const {
    S* const x = room_.sums();
    read_line<Side>(k, first_read, [&](int i, S entry) {
      if (i < from) before(i, entry);
      x[i] = conjugate_if<Hermitian>(entry);
    });
    sync_block();
    const auto h =
        reflector_of(Team<warp_size, 1>(threadIdx.x), Strided<S>{x + from, 1, 0}, extent(Side) - from);
    const bool is_identity = is_zero(h.gamma);
    const S to_unit_head = is_identity ? S(0) : inverse_near_one(h.head);
    share(Side, 0, [&](int i) {
      const S v = i > from ? x[i] * to_unit_head : S(i == from ? 1 : 0);
      term(Hermitian ? 0 : Side)[i] = v;
      if (i > from) (Side == 0 ? a_.at(i, k) : a_.at(k, i)) = v;
    });
    if (threadIdx.x == 0) tau(Side, k) = is_identity ? S(0) : h.head * -reciprocal(h.beta);
    sync_block();
    return h.beta;
  }

  // With u = term(Side), which is zero before `from`, finds factor·uᴴ x for each true line x of that side
  // from `first_line` on. As the other side's term, that applies I - factor·u uᴴ to them. Ends with a sync().
  template <int Side>
  MANYMAT_INLINE void project(int from, int first_line, S factor, S* result) const {
    const Range own{from, extent(Side)}, lines{first_line, extent(1 - Side)};
    S *const dots = room_.dots(), *const sums = room_.sums();
    sum_along_rows<1>(terms(Side), {0, count_}, own, term(Side), dots);
    const PartialSums<S> products = Side == 0 ? sum_down_columns(a_, own, lines, term(0), from % 2 != 0, sums)
                                              : sum_along_rows<4>(a_, lines, own, term(1), sums);
    sync_block();
    share(1 - Side, first_line,
          [&](int j) { result[j] = (products[j] - combination(1 - Side, j, dots, 1)) * factor; });
    sync_block();
  }

  MANYMAT_INLINE void commit() { ++count_; }

 private:
  MANYMAT_INLINE int extent(int side) const { return room_.extent(side); }
  MANYMAT_INLINE Grid<S> terms(int side) const { return room_.terms(side); }

  MANYMAT_INLINE S combination(int side, int i, const S* weights, int apart) const {
    const Grid<S> own = terms(side).from(0, i);
    S total(0);
    each_in_line(0, count_, [&](int t) { total = plus_product(total, weights[t * apart], own.at(t, 0)); });
    return total;
  }

  Room<S, Plan> room_;
  Grid<S> a_;
  int count_ = 0;
};

// Copies a matrix near 1 to room.reflections(), and calls steps(columns) for all of its columns, a few at a
// time. Each column commits two updates, which are then applied to the rest, or if `FromTop` to all rows of
// the rest. `steps` is best a function of its own that calls no other, which spares it spills, and ends with
// a sync().
template <bool FromTop, class S, Panels Plan, class Steps>
MANYMAT_INLINE void condense(const Room<S, Plan>& room, Grid<S> given, const Steps& steps) {
  const SpectralRoom layout = room.layout();
  const int m = room.dims.m, n = room.dims.n, terms = layout.most_terms();
  const Grid<S> a = room.reflections();
  copy_region(given, a, {0, layout.rows()}, {0, layout.pitch()}, {{m, n}});
  for (Long i = threadIdx.x; i < layout.all_vectors(); i += blockDim.x) room.vectors()[i] = S(0);
  sync_block();
  MANYMAT_UNROLL_BY(1)
  for (int done = 0; done < n; done += terms / 2) {
    const int next = smaller(done + terms / 2, n), top = FromTop ? 0 : next;
    steps(Range{done, next});
    subtract_product(a.from(top, next), room.terms(0).transposed().from(top, 0), room.terms(1).from(0, next),
                     m - top, n - next, terms);
  }
}

}  // namespace manymat::kernel::blocked
