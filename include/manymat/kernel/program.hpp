// A program is what one kernel does to one matrix. It declares its slots; the back end fills them from the
// inputs, calls run(frame), and writes them to the outputs. So it knows no device, layout or batch.
#pragma once

#include "manymat/kernel/board.hpp"
#include "manymat/kernel/verdict.hpp"

namespace manymat::kernel {

inline constexpr int max_slots = 11, max_operands = 3, none = -1;

// A is m x n. The meaning of k is the program's: right-hand sides, columns of Q, or 0.
struct Dims {
  int m = 0, n = 0, k = 0;

  bool operator==(const Dims&) const = default;
};

enum class Element : unsigned char { scalar, real, complex, index };

// Which extents of a slot `sizes=` cuts short.
enum class Sized : unsigned char { no, rows, columns, both };

struct Slot {
  int rows = 0, columns = 0;
  Element element = Element::scalar;
  int input = none, output = none;
  Part part = Part::full;  // of the input
  Sized sized = Sized::no;
  bool identity_padding = false;  // else zeros fill what the input does not
  bool read_only = false;

  MANYMAT_ANYWHERE bool is_sealed() const { return output != none && element != Element::index; }
  MANYMAT_ANYWHERE bool sized_rows() const { return sized == Sized::rows || sized == Sized::both; }
  MANYMAT_ANYWHERE bool sized_columns() const { return sized == Sized::columns || sized == Sized::both; }
};

struct Slots {
  Slot at[max_slots];

  MANYMAT_ANYWHERE int count() const {
    int used = max_slots;
    while (at[used - 1].rows == 0 && at[used - 1].columns == 0) --used;
    return used;
  }
};

// The slots that most programs have.
MANYMAT_ANYWHERE Slot square_slot(int n, Part part, int output, bool read_only = false) {
  return {n, n, Element::scalar, 0, output, part, Sized::both, true, read_only};
}
MANYMAT_ANYWHERE Slot sides_slot(Dims dims, int input) {
  return {dims.n, dims.k, Element::scalar, input, 0, Part::full, Sized::rows};
}
MANYMAT_ANYWHERE Slot vector_slot(int length, Element element, int output = none) {
  return {1, length, element, none, output};
}

// The values of k for which the CPU gets static code at the smallest sizes.
enum UsualK : unsigned char { k_is_zero = 1, k_is_one = 2, k_is_n = 4 };

// What the back ends and the cost rule need to know of a program.
struct Traits {
  const char* name;
  int tile = 0;            // the slot that is held in registers, or none
  int second_tile = none;  // another that is, at a later time
  double density = 1;      // the share of the tile that is held
  double updates = 1;      // multiply-adds, over the tile's entries times its steps
  int passes = 1;          // of steps over the matrix
  int rotations = 0;       // in each step of a QR sweep
  bool bulges = false;     // are chased by the whole team
  int largest_jacobi = 0;  // the order up to which it has Method::jacobi
  bool posts_columns = false, posts_publicly = false, pivots = false, sums_columns = false;
  bool reorders_rows = false;  // by interchanges that it is given
  bool singular_is_fatal = true;
  bool has_blocked_form = false;  // in include/manymat/blocked
  bool condenses = false;         // a matrix by panels, and so needs a SpectralRoom
  bool inverts = false;
  bool chains_products = false;  // in registers, so the slots from the tile on are only for memory
  bool has_vendor_routine = false;
  bool exact_k = false;  // k is an extent like m and n, and gets as many kernels
  int usual_k = k_is_zero;
};

// Run-time options, which cost no kernel of their own.
struct Options {
  bool flag = false;
  double alpha[2] = {1, 0}, beta[2] = {0, 0};
  double rtol = 0;

  MANYMAT_ANYWHERE bool is_scaled() const { return alpha[0] != 1 || alpha[1] != 0; }
};

template <class S, Element Kind>
using ElementOf =
    Conditional<Kind == Element::scalar, S,
                Conditional<Kind == Element::real, RealOf<S>,
                            Conditional<Kind == Element::complex, Complex<RealOf<S>>, IndexOf<S>>>>;

// What of a slot depends on no extent.
template <class Program, int Number>
inline constexpr Slot shape_of = Program::slots({dynamic, dynamic, dynamic}, 0).at[Number];

// With static Extents the slots may be larger than `dims`, and are then padded.
template <class Program, class S, class TeamType, Dims Extents, Method Way = Method::usual>
struct Frame {
  using Scalar = S;
  using Team = TeamType;
  static constexpr bool fixed = Extents.n != dynamic;
  static constexpr Method method = Way;
  template <int Number>
  static constexpr bool is_sealed = Program::slots(Extents, 0).at[Number].is_sealed();

  Team team;
  Dims dims;
  int variant;  // an option that does get a kernel of its own on the GPU
  const Options& options;
  IndexOf<S> size;  // this matrix's entry of `sizes=`, or no_index
  Scratch<S> scratch{};
  Verdict<S> verdict{};
  void* memory[max_slots]{};
  Long pitch[max_slots]{};

  MANYMAT_INLINE Dims extents() const { return fixed ? Dims{Extents.m, Extents.n, Extents.k} : dims; }
  MANYMAT_INLINE Slot describe(int number) const { return Program::slots(extents(), variant).at[number]; }

  template <int Number>
  MANYMAT_INLINE auto slot() const {
    constexpr Slot shape = Program::slots(Extents, 0).at[Number];
    using T = ElementOf<S, shape.element>;
    if constexpr (fixed) {
      return Matrix<T, shape.rows, shape.columns>{static_cast<T*>(memory[Number]), shape.rows, shape.columns,
                                                  int(pitch[Number])};
    } else {
      const Slot actual = describe(Number);
      return Matrix<T>{static_cast<T*>(memory[Number]), actual.rows, actual.columns, pitch[Number]};
    }
  }

  template <int Number>
  MANYMAT_INLINE auto tile(Part part = Part::full) const {
    using Held = decltype(slot<Number>());
    return Tile<Team, S, Held::fixed_rows, Held::fixed_columns>(team, slot<Number>(), part);
  }
};

// The last word on a result: NaN if the matrix failed, and zero outside its size.
template <class Team, class Result, class Mask, class Index>
MANYMAT_INLINE void seal(Team team, Result result, const Slot& slot, Mask fatal, Index size) {
  using T = typename Result::Element;
  if constexpr (is_lanes<Index>) {
    team.share(result.rows, result.columns, [&](int r, int c) {
      const Mask inside = Index(larger(slot.sized_rows() ? r : -1, slot.sized_columns() ? c : -1)) < size;
      result(r, c) = select(inside, select(fatal, all_nan<T>(), result(r, c)), T(0));
    });
  } else {
    const int rows = slot.sized_rows() ? smaller(size, result.rows) : result.rows;
    const int columns = slot.sized_columns() ? smaller(size, result.columns) : result.columns;
    // Inside, below and beside.
    MANYMAT_UNROLL_BY(1)
    for (int part = fatal ? 0 : 1; part < 3; ++part) {
      const int top = part == 1 ? rows : 0, left = part == 2 ? columns : 0;
      team.share(part == 1 ? result.rows - rows : rows, (part == 0 ? columns : result.columns) - left,
                 [&](int r, int c) { result(top + r, left + c) = part == 0 ? all_nan<T>() : T(0); });
    }
  }
}

}  // namespace manymat::kernel
