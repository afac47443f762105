// Cholesky factors, what follows from them, and triangular solves. By rows, a buffer's lower triangle is to
// LAPACK the upper one of the conjugate matrix, whose factor is Lᵀ. OpenBLAS's potrf is faster by columns, by
// more than the transposes cost.
#include "cpu/lapack/triangles.hpp"

namespace manymat::cpu::lapack {
namespace {

// False if something overflowed, which not every potrf notices.
template <class T>
bool factorise(Entry<T>& entry, Matrix<T> a, Order order) {
  if (!entry.is_sound()) return true;
  int failure = 0;
  call<T>(Routine::potrf, order == Order::rows ? 'U' : 'L', a.rows, a.data, int(a.pitch), &failure);
  entry.verdict.fail_if(failure > 0, failure);
  a.rows = failure > 0 ? failure - 1 : a.rows;
  return has_tame_diagonal(a);
}

// potri takes the diagonal to be real. Turning a column of L leaves L Lᴴ as it is.
template <class T>
void make_diagonal_real(Matrix<T> factor) {
  for (int c = 0; c < factor.columns; ++c) {
    if (kernel::is_zero(factor(c, c) - kernel::conjugate(factor(c, c)))) continue;
    const T scaled = factor(c, c) * kernel::unit_scale(kernel::largest_part(factor(c, c)));
    const T turn = kernel::conjugate(scaled) * kernel::reciprocal(kernel::modulus(scaled));
    for (int r = c; r < factor.rows; ++r) factor(r, c) = factor(r, c) * turn;
    factor(c, c) = T(kernel::real_part(factor(c, c)));
  }
}

template <class T>
Outcome invert_from(Entry<T>& entry, Matrix<T> a) {
  if (!entry.is_sound()) return Outcome::done;
  if (!has_tame_diagonal(a)) return Outcome::declined;
  make_diagonal_real(a);
  call<T>(Routine::potri, 'U', a.rows, a.data, int(a.pitch), 0);
  constexpr int band = 16;
  for (int top = 0; top < a.rows; top += band)
    for (int c = top + 1; c < a.rows; ++c)
      for (int r = top; r < std::min(top + band, c); ++r) a(r, c) = kernel::conjugate(a(c, r));
  for (int k = 0; k < a.rows; ++k) a(k, k) = T(kernel::real_part(a(k, k)));
  entry.store(0, a);
  return Outcome::done;
}

struct Cholesky {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Matrix<T> a = entry.load_hermitian(Order::columns);
    if (!factorise(entry, a, Order::columns)) return Outcome::declined;
    for (int c = 0; c < a.rows; ++c) std::fill_n(&a(c, 0), c, T(0));
    entry.store(0, a, Order::columns);
    return Outcome::done;
  }
};

struct CholeskySolve {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    return GivenTriangles(entry, Part::lower).solve(entry.load_sides(1), [](const auto& solve) {
      for (const View view : {View::plain, View::adjoint}) solve(Part::lower, view, Diagonal::stored);
    });
  }
};

struct CholeskyInverse {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Matrix<T> factor = entry.load(0);
    entry.verdict.finite = all_finite(factor, Part::lower);
    require_nonzero_diagonal(entry, factor);
    return invert_from(entry, factor);
  }
};

struct SolvePos {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Matrix<T> a = entry.load_hermitian(Order::columns), b = entry.load_sides(1);
    if (!factorise(entry, a, Order::columns)) return Outcome::declined;
    if (!entry.is_sound()) return Outcome::done;
    for (const View view : {View::plain, View::adjoint})
      solve_with({a, true}, Part::lower, view, Diagonal::stored, b);
    entry.store(0, b);
    return Outcome::done;
  }
};

struct InvPos {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Matrix<T> a = entry.load_hermitian(Order::rows);
    return factorise(entry, a, Order::rows) ? invert_from(entry, a) : Outcome::declined;
  }
};

struct SolveTriangular {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Part part = entry.job.variant != 0 ? Part::upper : Part::lower;
    const Diagonal diagonal = entry.job.work.options.flag ? Diagonal::unit : Diagonal::stored;
    return GivenTriangles(entry, part, diagonal).solve(entry.load_sides(1), [&](const auto& solve) {
      solve(part, View::plain, diagonal);
    });
  }
};

constexpr Adapter adapters[] = {
    {"cholesky", {128, 96, 144, 144}, each_entry<Cholesky>, 0.5},
    {"cholesky_solve", {128, 64, 112, 48}, each_entry<CholeskySolve>, 0.5},
    {"cholesky_inverse", {192, 144, 192, 128}, each_entry<CholeskyInverse>, 0.5},
    {"solve_pos", {160, 104, 160, 128}, each_entry<SolvePos>, 0.5, true},
    {"inv_pos", {192, 144, 192, 128}, each_entry<InvPos>, 0.5},
    {"solve_triangular", {104, 40, 88, 36}, each_entry<SolveTriangular>, 0.5},
};

}  // namespace

constinit const std::span<const Adapter> cholesky_adapters = adapters;

}  // namespace manymat::cpu::lapack
