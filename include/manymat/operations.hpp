// The operations. Inputs come first and broadcast over the batch; the caller's outputs follow, in the shapes
// and types that the Python functions return. Misuse throws before any work.
//
// `status`, if given, receives one entry for each matrix of the batch, packed, on the context's device.
// A matrix that fails is all NaN whether or not it is given.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>

#include "manymat/context.hpp"

namespace manymat {

enum class Precision { native, double_precision };
enum class Assume { general, positive_definite };

struct PlainOptions {
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct SizedOptions {
  ConstView sizes{};
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct TriangleOptions {
  bool upper = false;
  ConstView sizes{};
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct SolveTriangularOptions {
  std::optional<bool> upper{};  // must be given
  bool left = true;
  bool unitriangular = false;
  ConstView sizes{};
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct SolveOptions {
  Assume assume = Assume::general;
  ConstView sizes{};
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct LuSolveOptions {
  bool adjoint = false;
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct QrOptions {
  bool complete = false;
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct SvdOptions {
  bool full_matrices = true;
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

// Singular values up to rtol times the largest count as zero.
struct RankOptions {
  std::optional<double> rtol{};
  ConstView rtols{};  // one for each matrix, in the place of `rtol`
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct UpdateOptions {
  bool upper = false;
  bool downdate = false;
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct PowerOptions {
  std::optional<double> rtol{};  // eigenvalues up to this times the largest map to zero
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct PolarOptions {
  bool proper = false;  // the nearest rotation, of a real square matrix
  Precision precision = Precision::native;
  std::int32_t* status = nullptr;
};

struct GemmOptions {
  std::complex<double> alpha = 1, beta = 0;
  Precision precision = Precision::native;
};

void cholesky(const Context& context, const ConstView& a, const View& factor,
              const TriangleOptions& options = {});
void cholesky_solve(const Context& context, const ConstView& factor, const ConstView& b, const View& x,
                    const TriangleOptions& options = {});
void cholesky_inverse(const Context& context, const ConstView& factor, const View& inverse,
                      const TriangleOptions& options = {});
void cholesky_update(const Context& context, const ConstView& factor, const ConstView& v, const View& updated,
                     const UpdateOptions& options = {});
void solve_triangular(const Context& context, const ConstView& a, const ConstView& b, const View& x,
                      const SolveTriangularOptions& options);

void lu_factor(const Context& context, const ConstView& a, const View& lu, const View& pivots,
               const PlainOptions& options = {});
void lu_solve(const Context& context, const ConstView& lu, const ConstView& pivots, const ConstView& b,
              const View& x, const LuSolveOptions& options = {});
void solve(const Context& context, const ConstView& a, const ConstView& b, const View& x,
           const SolveOptions& options = {});
void inv(const Context& context, const ConstView& a, const View& inverse, const SolveOptions& options = {});
void det(const Context& context, const ConstView& a, const View& determinant,
         const PlainOptions& options = {});
void slogdet(const Context& context, const ConstView& a, const View& sign, const View& logabsdet,
             const SizedOptions& options = {});

// With no view for `q`, computes R alone.
void qr(const Context& context, const ConstView& a, const View& q, const View& r,
        const QrOptions& options = {});

void matmul(const Context& context, const ConstView& a, const ConstView& b, const View& product,
            Precision precision = Precision::native);
// With beta = 0, `c` is not read and may be {}.
void gemm(const Context& context, const ConstView& a, const ConstView& b, const ConstView& c,
          const View& result, const GemmOptions& options = {});

void eigh(const Context& context, const ConstView& a, const View& eigenvalues, const View& eigenvectors,
          const TriangleOptions& options = {});
void eigvalsh(const Context& context, const ConstView& a, const View& eigenvalues,
              const TriangleOptions& options = {});

// A x = λ B x
void eigh(const Context& context, const ConstView& a, const ConstView& b, const View& eigenvalues,
          const View& eigenvectors, const TriangleOptions& options = {});
void eigvalsh(const Context& context, const ConstView& a, const ConstView& b, const View& eigenvalues,
              const TriangleOptions& options = {});

// The results are complex.
void eig(const Context& context, const ConstView& a, const View& eigenvalues, const View& eigenvectors,
         const PlainOptions& options = {});
void eigvals(const Context& context, const ConstView& a, const View& eigenvalues,
             const PlainOptions& options = {});

void svd(const Context& context, const ConstView& a, const View& u, const View& s, const View& vh,
         const SvdOptions& options = {});
void svdvals(const Context& context, const ConstView& a, const View& s, const PlainOptions& options = {});
void cond(const Context& context, const ConstView& a, const View& condition,
          const PlainOptions& options = {});

// Ranks are int32.
void lstsq(const Context& context, const ConstView& a, const ConstView& b, const View& solution,
           const View& rank, const RankOptions& options = {});
void pinv(const Context& context, const ConstView& a, const View& inverse, const RankOptions& options = {});
void matrix_rank(const Context& context, const ConstView& a, const View& rank,
                 const RankOptions& options = {});

void matrix_exp(const Context& context, const ConstView& a, const View& exponential,
                const PlainOptions& options = {});
void polar(const Context& context, const ConstView& a, const View& unitary, const View& positive,
           const PolarOptions& options = {});

// Of Hermitian matrices, from the lower triangle.
void sqrtmh(const Context& context, const ConstView& a, const View& root, const PlainOptions& options = {});
void logmh(const Context& context, const ConstView& a, const View& logarithm,
           const PlainOptions& options = {});
void expmh(const Context& context, const ConstView& a, const View& exponential,
           const PlainOptions& options = {});
void powmh(const Context& context, const ConstView& a, double p, const View& power,
           const PowerOptions& options = {});
// With a real `p` for each matrix.
void powmh(const Context& context, const ConstView& a, const ConstView& p, const View& power,
           const PowerOptions& options = {});

}  // namespace manymat
