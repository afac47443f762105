// A matrix on its way to condensed form. Its updates are saved up, so that each step only reads it: the true
// entry is a(i, j) - Σₜ term(0, t)[i] term(1, t)[j]. Side 0 is along a column, and side 1 along a row.
#pragma once

#include "manymat/algorithm/reflection.hpp"
#include "manymat/blocked/matrix_vector.hpp"
#include "manymat/blocked/product.hpp"
#include "manymat/gpu/spectral_room.hpp"

namespace manymat::kernel::blocked {

template <class S>
struct Room : SpectralRoom {
  using Real = RealOf<S>;

  S *vectors, *matrices;

  MANYMAT_INLINE Grid<S> reflections() const { return {matrices + matrix(), pitch(), 1}; }
  MANYMAT_INLINE Real* band(int number) const {
    return reinterpret_cast<Real*>(vectors + bands()) + number * vector(dims.n);
  }
  MANYMAT_INLINE Grid<Real> real_matrix(int number) const {
    return {reinterpret_cast<Real*>(matrices + real_matrices()) + Long{number} * dims.n * real_pitch(),
            real_pitch(), 1};
  }
};

template <Panels Plan, class Frame, class S = typename Frame::Scalar>
MANYMAT_INLINE Room<S> room_of(const Frame& frame, Dims dims) {
  return {{dims, Plan, sizeof(S)}, frame.vectors, frame.spare};
}

template <class S>
class Deferred {
  using Real = RealOf<S>;

 public:
  // Works on a copy of a matrix near 1, in room.reflections(). Ends with a sync().
  MANYMAT_INLINE Deferred(const Room<S>& room, Grid<S> given) : room_(room), a_(room.reflections()) {
    copy_region(given, a_, {0, extent(0)}, {0, room.pitch()}, {{extent(0), extent(1)}});
    for (Long i = threadIdx.x; i < room.all_vectors(); i += blockDim.x) room.vectors[i] = S(0);
    sync_block();
  }

  // Of the update that is being built, or of the one before or after it.
  MANYMAT_INLINE S* term(int side, int ahead = 0) const { return &terms(side).at(count_ + ahead, 0); }
  MANYMAT_INLINE S& tau(int side, int k) const { return room_.vectors[room_.taus(side) + k]; }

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
    S* const x = room_.vectors + room_.sums();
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
    S *const dots = room_.vectors + room_.dots(), *const sums = room_.vectors + room_.sums();
    sum_along_rows<1>(terms(Side), {0, count_}, own, term(Side), dots);
    const PartialSums<S> products = Side == 0 ? sum_down_columns(a_, own, lines, term(0), from % 2 != 0, sums)
                                              : sum_along_rows<4>(a_, lines, own, term(1), sums);
    sync_block();
    share(1 - Side, first_line,
          [&](int j) { result[j] = (products[j] - combination(1 - Side, j, dots, 1)) * factor; });
    sync_block();
  }

  // For the first of a step's two updates, which never fills the room.
  MANYMAT_INLINE void commit_one() { ++count_; }

  // Counts so many updates in. If there is no room for more, applies them all from that corner on.
  MANYMAT_INLINE void commit(int count, int top, int left) {
    count_ += count;
    if (count_ < room_.most_terms()) return;
    subtract_product(a_.from(top, left), terms(0).transposed().from(top, 0), terms(1).from(0, left),
                     extent(0) - top, extent(1) - left, count_);
    count_ = 0;
  }

 private:
  MANYMAT_INLINE int extent(int side) const { return side == 0 ? room_.dims.m : room_.dims.n; }
  MANYMAT_INLINE Grid<S> terms(int side) const {
    return {room_.vectors + room_.terms(side), room_.vector(extent(side)), 1};
  }

  MANYMAT_INLINE S combination(int side, int i, const S* weights, int apart) const {
    const Grid<S> own = terms(side).from(0, i);
    S total(0);
    each_in_line(0, count_, [&](int t) { total = plus_product(total, weights[t * apart], own.at(t, 0)); });
    return total;
  }

  Room<S> room_;
  Grid<S> a_;
  int count_ = 0;
};

}  // namespace manymat::kernel::blocked
