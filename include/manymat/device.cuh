// The small-matrix routines inside your own CUDA kernel, on a thread's or a team's registers. Needs C++20.
// Names, conventions and statuses are the library's: a failed matrix's results are NaN.
#pragma once

#include "manymat/device/run.cuh"
#include "manymat/program/cholesky.hpp"
#include "manymat/program/cholesky_solve.hpp"
#include "manymat/program/copy.hpp"
#include "manymat/program/det.hpp"
#include "manymat/program/eigh.hpp"
#include "manymat/program/gemm.hpp"
#include "manymat/program/inv.hpp"
#include "manymat/program/qr.hpp"
#include "manymat/program/solve.hpp"
#include "manymat/program/solve_pos.hpp"
#include "manymat/program/solve_triangular.hpp"
#include "manymat/program/svd.hpp"

namespace manymat::device {

using kernel::RealOf;

enum class Triangle : unsigned char { lower, upper };

// Every thread of a team gets the status, and any number or list of values, whole.
template <class Value>
struct Result {
  Value value;
  int status;
};

template <class S>
struct SlogdetResult {
  S sign;
  RealOf<S> logabsdet;
  int status;
};

template <class S, int M, int N, class Owner, int K = kernel::smaller(M, N)>
struct QrResult {
  Matrix<S, M, K, Owner> q;
  Matrix<S, K, N, Owner> r;
  int status;
};

template <class S, int N, class Owner>
struct EighResult {
  Vector<RealOf<S>, N> eigenvalues{};
  Matrix<S, N, N, Owner> eigenvectors;
  int status;
};

template <class S, int M, int N, class Owner, int K = kernel::smaller(M, N)>
struct SvdResult {
  Matrix<S, M, K, Owner> u;
  Vector<RealOf<S>, K> s;
  Matrix<S, K, N, Owner> vh;
  int status;
};

namespace detail {

using kernel::Dims;

template <class Program, class S, int N, class Owner>
MANYMAT_INLINE Result<Matrix<S, N, N, Owner>> replace(Matrix<S, N, N, Owner> a) {
  const int status = run<Program, S, Dims{N, N, 0}>(a.owner, false, input<0>(a), output<0>(a));
  return {a, status};
}

template <class Program, int Variant = 0, class S, int N, int K, class Owner>
MANYMAT_INLINE Result<Matrix<S, N, K, Owner>> solve_by(const Matrix<S, N, N, Owner>& a,
                                                       Matrix<S, N, K, Owner> b, bool flag = false) {
  const int status =
      run<Program, S, Dims{N, N, K}, Variant>(a.owner, flag, input<0>(a), input<1>(b), output<0>(b));
  return {b, status};
}

}  // namespace detail

template <class S, int M, int N, int K, class Owner>
MANYMAT_INLINE Matrix<S, M, K, Owner> operator*(const Matrix<S, M, N, Owner>& a,
                                                const Matrix<S, N, K, Owner>& b) {
  using namespace detail;
  Matrix<S, M, K, Owner> c{{}, a.owner};
  run<program::Gemm, S, Dims{M, N, K}>(a.owner, false, input<0>(a), input<1>(b), output<0>(c));
  return c;
}

template <class S, int M, int N, class Owner>
MANYMAT_INLINE Matrix<S, N, M, Owner> transpose(const Matrix<S, M, N, Owner>& a) {
  using namespace detail;
  Matrix<S, N, M, Owner> t{{}, a.owner};
  run<program::Copy, S, Dims{M, N, 0}>(a.owner, false, input<0>(a), output<0, true>(t));
  return t;
}

template <class S, int M, int N, class Owner>
MANYMAT_INLINE Matrix<S, N, M, Owner> adjoint(Matrix<S, M, N, Owner> a) {
  a.each([](int, int, S& x) { x = kernel::conjugate(x); });
  return transpose(a);
}

// The lower factor, from the lower triangle.
template <class S, int N, class Owner>
MANYMAT_INLINE auto cholesky(const Matrix<S, N, N, Owner>& a) {
  return detail::replace<detail::program::Cholesky>(a);
}

template <class S, int N, int K, class Owner>
MANYMAT_INLINE auto cholesky_solve(const Matrix<S, N, N, Owner>& factor, const Matrix<S, N, K, Owner>& b) {
  return detail::solve_by<detail::program::CholeskySolve>(factor, b);
}

// Both of those, from the lower triangle.
template <class S, int N, int K, class Owner>
MANYMAT_INLINE auto solve_pos(const Matrix<S, N, N, Owner>& a, const Matrix<S, N, K, Owner>& b) {
  return detail::solve_by<detail::program::SolvePos>(a, b);
}

// By LU with partial pivoting.
template <class S, int N, int K, class Owner>
MANYMAT_INLINE auto solve(const Matrix<S, N, N, Owner>& a, const Matrix<S, N, K, Owner>& b) {
  return detail::solve_by<detail::program::Solve>(a, b);
}

template <Triangle Which, class S, int N, int K, class Owner>
MANYMAT_INLINE auto solve_triangular(const Matrix<S, N, N, Owner>& a, const Matrix<S, N, K, Owner>& b,
                                     bool unitriangular = false) {
  return detail::solve_by<detail::program::SolveTriangular, int(Which == Triangle::upper)>(a, b,
                                                                                           unitriangular);
}

template <class S, int N, class Owner>
MANYMAT_INLINE auto inv(const Matrix<S, N, N, Owner>& a) {
  return detail::replace<detail::program::Inv>(a);
}

template <class S, int N, class Owner>
MANYMAT_INLINE Result<S> det(const Matrix<S, N, N, Owner>& a) {
  using namespace detail;
  Matrix<S, 1> value{};
  const int status = run<program::Det, S, Dims{N, N, 0}>(a.owner, false, input<0>(a), output<0>(value));
  return {value(0), status};
}

template <class S, int N, class Owner>
MANYMAT_INLINE SlogdetResult<S> slogdet(const Matrix<S, N, N, Owner>& a) {
  using namespace detail;
  Matrix<S, 1> sign{};
  Matrix<RealOf<S>, 1> logarithm{};
  const int status =
      run<program::Det, S, Dims{N, N, 0}>(a.owner, true, input<0>(a), output<0>(sign), output<1>(logarithm));
  return {sign(0), logarithm(0), status};
}

// Reduced.
template <class S, int M, int N, class Owner>
MANYMAT_INLINE QrResult<S, M, N, Owner> qr(const Matrix<S, M, N, Owner>& a) {
  using namespace detail;
  QrResult<S, M, N, Owner> result{{{}, a.owner}, {{}, a.owner}};
  result.status = run<program::Qr, S, Dims{M, N, kernel::smaller(M, N)}>(
      a.owner, false, input<0>(a), output<0>(result.r), output<1>(result.q));
  return result;
}

// Ascending, from the lower triangle.
template <class S, int N, class Owner>
MANYMAT_INLINE EighResult<S, N, Owner> eigh(const Matrix<S, N, N, Owner>& a) {
  using namespace detail;
  EighResult<S, N, Owner> result{{}, {{}, a.owner}};
  result.status = run<program::Eigh, S, Dims{N, N, N}>(
      a.owner, false, input<0>(a), output<0, true>(result.eigenvalues), output<1>(result.eigenvectors));
  return result;
}

template <class S, int N, class Owner>
MANYMAT_INLINE Result<Vector<RealOf<S>, N>> eigvalsh(const Matrix<S, N, N, Owner>& a) {
  using namespace detail;
  Vector<RealOf<S>, N> values{};
  const int status =
      run<program::Eigh, S, Dims{N, N, 0}>(a.owner, false, input<0>(a), output<0, true>(values));
  return {values, status};
}

// Reduced and descending.
template <class S, int M, int N, class Owner>
MANYMAT_INLINE SvdResult<S, M, N, Owner> svd(const Matrix<S, M, N, Owner>& a) {
  using namespace detail;
  // The program takes no wide matrix, but Aᵀ = (Vᴴ)ᵀ Σ Uᵀ.
  constexpr bool wide = M < N;
  constexpr int k = kernel::smaller(M, N), u = wide ? 2 : 0, vh = wide ? 0 : 2;
  SvdResult<S, M, N, Owner> result{{{}, a.owner}, {}, {{}, a.owner}};
  result.status = run<program::Svd, S, Dims{kernel::larger(M, N), k, k}>(
      a.owner, wide, input<0, wide>(a), output<u, wide>(result.u), output<1, true>(result.s),
      output<vh, wide>(result.vh));
  return result;
}

}  // namespace manymat::device
