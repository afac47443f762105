// One level of divide and conquer on a real tridiagonal matrix, or if `Singular` an upper bidiagonal one.
// Each node of the level joins two halves whose values and vectors are known, and a thread takes each index.
//
// A bidiagonal node has one row fewer than columns, unless it ends the matrix. Its last column is then its
// null vector, and the missing row joins it to the next node.
#pragma once

#include "manymat/algorithm/secular.hpp"
#include "manymat/blocked/stage.hpp"

namespace manymat::kernel::blocked {

template <class Real, bool Singular>
class Merge {
  using Equation = Secular<Real, Singular>;
  using Root = typename Equation::Root;

  // By column of the right vectors: the value, and the first and last entries. The rest go by pole.
  enum Array : unsigned char { value, first, last, top, bottom, pole, weight, source, fate, cosine, sine };
  // What deflation leaves, from each node's start. The roots take two.
  enum Kept : unsigned char { count = sine + 1, kept_pole, kept_weight, roots };
  // A fate that is no place among the kept.
  static constexpr int rotated = -1, negligible = -2;

  struct Node {
    int from, middle, to;
    bool has_null;

    MANYMAT_INLINE bool is_joined() const { return middle < to; }
    MANYMAT_INLINE bool is_joint(int column) const { return Singular && is_joined() && column == middle - 1; }
    MANYMAT_INLINE bool is_null(int column) const { return has_null && column == to - 1; }
  };

 public:
  // `room` has 16 rows, each `pitch` long. The bands are scaled to a norm near 1, and their first entries are
  // the leaves. Ends with a sync().
  MANYMAT_INLINE Merge(const Real* d, const Real* e, int n, Real tolerance, Real* room, int pitch)
      : d_(d), e_(e), n_(n), tolerance_(tolerance), room_(room), pitch_(pitch) {
    each_index([&](int j, Node) {
      const bool ends = j + 1 == n;
      if constexpr (Singular)
        at(value, j) = ends ? absolute(d[j]) : 0;
      else
        at(value, j) = d[j] - (j > 0 ? absolute(e[j - 1]) : 0) - (ends ? 0 : absolute(e[j]));
      at(first, j) = at(last, j) = leaf_vector(j);
    });
  }

  MANYMAT_INLINE Real leaf_vector(int j) const { return Singular && j + 1 == n_ && d_[j] < 0 ? -1 : 1; }
  MANYMAT_INLINE Real value_of(int column) const { return at(value, column); }

  // Finds the values of the nodes with halves of this size. Says whether this thread's converged.
  MANYMAT_INLINE bool solve(int half) {
    half_ = half;
    bool converged = true;
    each_index([&](int j, Node node) { place(j, node); });
    each_index([&](int j, Node node) {
      if (j == node.from) deflate(node);
    });
    each_index([&](int j, Node node) {
      if (j - node.from < index(count, node.from)) root(j) = equation(node).root(j - node.from, converged);
    });
    each_index([&](int j, Node node) {
      const Equation kept = equation(node);
      if (j - node.from < kept.count) at(weight, j) = kept.exact_weight(j - node.from, &root(node.from));
      if (index(fate, j) >= 0)
        at(pole, j) = Singular && kept.count == 1 ? absolute(kept.weights[0]) : root(index(fate, j)).value();
    });
    return converged;
  }

  // The node's left or right vectors, negated, in terms of its halves' vectors, into its square of `w`. A
  // node is padded with zeros to a whole tile. The top node's come in order. The right ones come first.
  MANYMAT_INLINE void write_vectors(bool are_left, Grid<Real> w, int tile) const {
    each_index([&](int j, Node node) {
      const int column = final_place(j, node), corner = j / tile * tile;
      if (w.data != nullptr && 2 * half_ < tile)
        for (int r = corner; r < smaller(corner + tile, n_); ++r) w.at(r, column) = 0;
      Real head = 0, tail = 0;
      unwind(j, node, are_left, [&](int i, Real entry) {
        head += at(top, i) * entry, tail += at(bottom, i) * entry;
        if (w.data != nullptr) w.at(index(source, i), column) = -entry;
      });
      if (!are_left) at(value, column) = at(pole, j), at(first, column) = head, at(last, column) = tail;
    });
  }

 private:
  MANYMAT_INLINE Real& at(int array, int i) const { return room_[array * pitch_ + i]; }
  MANYMAT_INLINE int& index(int array, int i) const { return reinterpret_cast<int*>(&at(array, 0))[i]; }
  MANYMAT_INLINE Root& root(int i) const { return reinterpret_cast<Root*>(&at(roots, 0))[i]; }

  MANYMAT_INLINE Equation equation(Node node) const {
    return {&at(kept_pole, node.from), &at(kept_weight, node.from), index(count, node.from)};
  }

  // Ends with a sync().
  template <class F>
  MANYMAT_INLINE void each_index(const F& f) const {
    MANYMAT_UNROLL_BY(1)
    for (int j = threadIdx.x; j < n_; j += blockDim.x) {
      const int from = j & -(2 * half_), to = smaller(from + 2 * half_, n_);
      f(j, Node{from, from + half_, to, Singular && to < n_});
    }
    sync_block();
  }

  // Of key(j) among the node's.
  template <class Key>
  MANYMAT_INLINE static int rank_of(int j, Node node, const Key& key) {
    const Real own = key(j);
    int rank = node.from;
    each_in_line(node.from, node.to, [&](int i) { rank += int(key(i) < own || (key(i) == own && i < j)); });
    return rank;
  }

  // Sorts column j into the node's rank-one problem. The null vectors of the halves come first.
  MANYMAT_INLINE void place(int j, Node node) const {
    const int i = rank_of(j, node, [&](int c) {
      return node.is_null(c) ? -2 : node.is_joint(c) ? -1 : at(value, c);
    });
    const bool is_left = j < node.middle;
    Real coupling = node.is_joined() ? e_[node.middle - 1] : 0;
    if constexpr (Singular) {
      if (is_left && node.is_joined()) coupling = d_[node.middle - 1];
    } else {
      coupling = square_root(absolute(coupling)) * (!is_left && coupling < 0 ? -1 : 1);
    }
    index(source, i) = j;
    at(pole, i) = at(value, j);
    at(weight, i) = coupling * at(is_left ? last : first, j);
    at(top, i) = is_left ? at(first, j) : 0;
    at(bottom, i) = is_left ? 0 : at(last, j);
  }

  // Drops the poles whose weights are negligible, and rotates each pole's weight into the next one if the two
  // are too close. In one thread.
  MANYMAT_INLINE void deflate(Node node) const {
    const Real norm = Singular || !node.is_joined() ? 1 : square_root(2 * absolute(e_[node.middle - 1]));
    const int joint = Singular && node.is_joined() ? node.from + int(node.has_null) : -1;
    int held = -1, next = node.from;
    Real held_pole = 0, held_weight = 0;
    const auto keep = [&] {
      at(cosine, held) = 1, at(sine, held) = 0;
      at(kept_pole, next) = held_pole, at(kept_weight, next) = held_weight;
      index(fate, held) = next++;
    };
    pipelined<Real, 1>(
        node.from, node.to,
        [&](int i) {
          return Held<Real, 2>{at(pole, i), at(weight, i)};
        },
        [&](int i, Held<Real, 2> given) {
          auto [p, z] = given.at;
          if (i > joint && absolute(z) * norm <= tolerance_) return void(index(fate, i) = negligible);
          if (held >= 0 && held != joint && p - held_pole <= tolerance_) {
            const Real scale = unit_scale(maximum(absolute(z), absolute(held_weight)));
            const Real x = held_weight == 0 ? 1 : z * scale, y = held_weight * scale;
            const Real inverse = inverse_root(x * x + y * y), c = x * inverse, s = y * inverse;
            const Real moved = (p - held_pole) * (s * s);
            at(cosine, held) = c, at(sine, held) = s, at(pole, held) = held_pole + moved;
            index(fate, held) = rotated;
            p -= moved, z = c * z + s * held_weight;
          } else if (held >= 0) {
            keep();
          }
          held = i, held_pole = p, held_weight = z;
        });
    if (held >= 0) keep();
    index(count, node.from) = next - node.from;
    // The joint's pole is zero, and can be neither dropped nor rotated, so it is made to stand out.
    if (joint >= 0 && next > node.from + 1) {
      if (absolute(at(kept_weight, node.from)) < tolerance_) at(kept_weight, node.from) = tolerance_;
      at(kept_pole, node.from + 1) = maximum(at(kept_pole, node.from + 1), tolerance_ / 2);
    }
  }

  MANYMAT_INLINE int final_place(int j, Node node) const {
    if (2 * half_ >= n_)
      return rank_of(j, node, [&](int i) { return Singular ? -at(pole, i) : at(pole, i); });
    return !node.has_null ? j : j == node.from ? node.to - 1 : j - 1;
  }

  // Calls use(i, entry) for the vector of pole j, with deflation's rotations undone.
  template <class Use>
  MANYMAT_INLINE void unwind(int j, Node node, bool is_left, const Use& use) const {
    const bool is_kept = index(fate, j) >= 0;
    const int kept = index(count, node.from);
    const Root own = root(is_kept ? index(fate, j) : node.from);
    // Right entries are zᵢ / (dᵢ - λ), and left ones that times the pole, or -1 at the joint.
    const Real scale = is_left && own.origin == 0 ? 1 : own.offset;
    const auto raw_entry = [&](int i) {
      if (kept == 1) return Real(is_left && at(kept_weight, i) < 0 ? -1 : 1);
      const Real p = at(kept_pole, i), entry = at(weight, i) * (scale * reciprocal(own.distance_to(p)));
      return !is_left ? entry : i == node.from ? -scale : p * entry;
    };
    Real squares = is_kept ? 0 : 1;
    each_in_line(node.from, node.from + (is_kept ? kept : 0),
                 [&](int i) { squares += raw_entry(i) * raw_entry(i); });
    const Real to_unit = root_and_inverse(squares).inverse;

    int held = -1;
    Real carried = 0;
    pipelined<Real, 1>(
        0, node.to - node.from,
        [&](int turn) {
          const int i = node.to - 1 - turn, place = index(fate, i);
          const Real entry = raw_entry(larger(place, node.from)) * to_unit;
          return !is_kept ? Real(i == j ? 1 : 0) : place >= 0 ? entry : 0;
        },
        [&](int turn, Real entry) {
          const int i = node.to - 1 - turn;
          if (index(fate, i) == negligible || (is_left && node.has_null && i == node.from))
            return use(i, entry);
          const Real c = at(cosine, i), s = at(sine, i);
          if (held >= 0) use(held, c * carried - s * entry);
          held = i, carried = s * carried + c * entry;
        });
    if (held >= 0) use(held, carried);
  }

  const Real *d_, *e_;
  int n_, half_ = 1;
  Real tolerance_;
  Real* room_;
  int pitch_;
};

}  // namespace manymat::kernel::blocked
