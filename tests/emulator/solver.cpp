// cuSOLVER's factorisations and cuBLAS's substitutions, refusing what the manuals forbid.
#include <cstring>

#include "exports.hpp"
#include "factorisations.hpp"

namespace manymat::emulator {
namespace {

using abi::BlasResult;
using abi::Half;
using abi::SolverResult;

template <class Result = SolverResult>
Result accepted_if(bool is_valid) {
  return is_valid && require_context() == abi::Result::success ? Result::success : Result::invalid_value;
}

template <class S>
struct Routines {
  using Matrix = ColumnMajor<S>;

  static int length_for(Matrix a) { return a.rows * a.columns + 3; }

  static SolverResult query(Matrix a, int* length) {
    *length = length_for(a);
    return accepted_if(a.is_valid());
  }

  // Fills the workspace with NaN, which shows if it overlaps anything.
  template <class F>
  static SolverResult run(Matrix a, void* work, int length, int* info, const F& f) {
    if (!a.is_valid() || work == nullptr || length < length_for(a)) return SolverResult::invalid_value;
    std::memset(work, 0xFF, length * sizeof(S));
    *info = 0;
    f();
    return accepted_if(true);
  }

  static SolverResult potrf(Half half, Matrix a, void* work, int length, int* info) {
    if (half != Half::lower) return SolverResult::invalid_value;
    return run(a, work, length, info, [&] { *info = factorise_positive(a); });
  }

  // The manual lets it use the other triangle as workspace.
  static SolverResult potrf_batched(Half half, int n, void** pointers, int pitch, int* infos, int count) {
    if (half != Half::lower || pitch < n || count < 1 || count > 65535) return SolverResult::invalid_value;
    for (int index = 0; index < count; ++index) {
      const Matrix a(pointers[index], n, n, pitch);
      infos[index] = factorise_positive(a);
      for (int c = 0; c < n; ++c) std::fill_n(&a(0, c), c, kernel::all_nan<S>());
    }
    return accepted_if(true);
  }

  static SolverResult getrf(Matrix a, void* work, int* pivots, int* info) {
    return run(a, work, length_for(a), info, [&] { *info = eliminate(a, pivots); });
  }

  static SolverResult geqrf(Matrix a, void* tau, void* work, int length, int* info) {
    return run(a, work, length, info, [&] { triangularise(a, static_cast<S*>(tau)); });
  }

  static SolverResult orgqr(Matrix a, int k, const void* tau, void* work, int length, int* info) {
    if (a.columns > a.rows || k > a.columns || k < 0) return SolverResult::invalid_value;
    return run(a, work, length, info, [&] { generate_q(a, k, static_cast<const S*>(tau)); });
  }

  // X view(A) = B is view(A)ᴴ Xᴴ = Bᴴ.
  static BlasResult trsm(abi::Side side, Half half, abi::BlasView view, abi::Diagonal diagonal,
                         const void* alpha, Matrix a, Matrix b) {
    if (side == abi::Side::left) return trsm(half, view, diagonal, alpha, a, b);
    if (b.rows != b.columns || view != abi::BlasView::adjoint) return BlasResult::invalid_value;
    adjoin(b);
    const BlasResult result = trsm(half, abi::BlasView::plain, diagonal, alpha, a, b);
    adjoin(b);
    return result;
  }

  static BlasResult trsm(Half half, abi::BlasView view, abi::Diagonal diagonal, const void* alpha, Matrix a,
                         Matrix b) {
    if (!a.is_valid() || !b.is_valid()) return BlasResult::invalid_value;
    for (int c = 0; c < b.columns && alpha != nullptr; ++c)
      for (int r = 0; r < b.rows; ++r) b(r, c) = b(r, c) * *static_cast<const S*>(alpha);
    substitute(half, view, diagonal, a, b);
    return accepted_if<BlasResult>(true);
  }
};

using OfS = Routines<float>;
using OfD = Routines<double>;
using OfC = Routines<kernel::Complex<float>>;
using OfZ = Routines<kernel::Complex<double>>;

}  // namespace

int manymat_solver_version = 12004;

int cusolverGetProperty(abi::Property property, int* value) {
  const int parts[] = {manymat_solver_version / 1000, manymat_solver_version / 10 % 100,
                       manymat_solver_version % 10};
  *value = parts[int(property)];
  return 0;
}

SolverResult cusolverDnCreate(abi::SolverHandle* handle) {
  static char only_handle;
  *handle = &only_handle;
  return accepted_if(manymat_is_capturing == 0);
}

SolverResult cusolverDnCreateParams(abi::SolverSettings* settings) {
  static char only_settings;
  *settings = &only_settings;
  return SolverResult::success;
}

SolverResult cusolverDnSetStream(abi::SolverHandle handle, Stream) { return accepted_if(handle != nullptr); }

#define MANYMAT_DEFINE(X, T, letter, generate_q)                                                             \
  SolverResult cusolverDn##letter##potrf_bufferSize(abi::SolverHandle, Half, int n, T* a, int pitch,         \
                                                    int* length) {                                           \
    return Of##letter::query({a, n, n, pitch}, length);                                                      \
  }                                                                                                          \
  SolverResult cusolverDn##letter##potrf(abi::SolverHandle, Half half, int n, T* a, int pitch, T* work,      \
                                         int length, int* info) {                                            \
    return Of##letter::potrf(half, {a, n, n, pitch}, work, length, info);                                    \
  }                                                                                                          \
  SolverResult cusolverDn##letter##potrfBatched(abi::SolverHandle, Half half, int n, T** a, int pitch,       \
                                                int* infos, int count) {                                     \
    return Of##letter::potrf_batched(half, n, a, pitch, infos, count);                                       \
  }                                                                                                          \
  SolverResult cusolverDn##letter##getrf_bufferSize(abi::SolverHandle, int m, int n, T* a, int pitch,        \
                                                    int* length) {                                           \
    return Of##letter::query({a, m, n, pitch}, length);                                                      \
  }                                                                                                          \
  SolverResult cusolverDn##letter##getrf(abi::SolverHandle, int m, int n, T* a, int pitch, T* work,          \
                                         int* pivots, int* info) {                                           \
    return Of##letter::getrf({a, m, n, pitch}, work, pivots, info);                                          \
  }                                                                                                          \
  SolverResult cusolverDn##letter##geqrf_bufferSize(abi::SolverHandle, int m, int n, T* a, int pitch,        \
                                                    int* length) {                                           \
    return Of##letter::query({a, m, n, pitch}, length);                                                      \
  }                                                                                                          \
  SolverResult cusolverDn##letter##geqrf(abi::SolverHandle, int m, int n, T* a, int pitch, T* tau, T* work,  \
                                         int length, int* info) {                                            \
    return Of##letter::geqrf({a, m, n, pitch}, tau, work, length, info);                                     \
  }                                                                                                          \
  SolverResult cusolverDn##letter##generate_q##_bufferSize(abi::SolverHandle, int m, int n, int, const T* a, \
                                                           int pitch, const T*, int* length) {               \
    return Of##letter::query({a, m, n, pitch}, length);                                                      \
  }                                                                                                          \
  SolverResult cusolverDn##letter##generate_q(abi::SolverHandle, int m, int n, int k, T* a, int pitch,       \
                                              const T* tau, T* work, int length, int* info) {                \
    return Of##letter::orgqr({a, m, n, pitch}, k, tau, work, length, info);                                  \
  }                                                                                                          \
  BlasResult cublas##letter##trsv_v2(abi::BlasHandle, Half half, abi::BlasView view, abi::Diagonal diagonal, \
                                     int n, const T* a, int pitch, T* x, int step) {                         \
    if (step != 1) return BlasResult::invalid_value;                                                         \
    return Of##letter::trsm(half, view, diagonal, nullptr, {a, n, n, pitch}, {x, n, 1, n});                  \
  }                                                                                                          \
  BlasResult cublas##letter##trsm_v2(abi::BlasHandle, abi::Side side, Half half, abi::BlasView view,         \
                                     abi::Diagonal diagonal, int m, int n, const T* alpha, const T* a,       \
                                     int a_pitch, T* b, int b_pitch) {                                       \
    return Of##letter::trsm(side, half, view, diagonal, alpha, {a, m, m, a_pitch}, {b, m, n, b_pitch});      \
  }                                                                                                          \
  BlasResult cublas##letter##trsmBatched(                                                                    \
      abi::BlasHandle, abi::Side side, Half half, abi::BlasView view, abi::Diagonal diagonal, int m, int n,  \
      const T* alpha, const T* const* a, int a_pitch, T* const* b, int b_pitch, int count) {                 \
    auto result = accepted_if<BlasResult>(count <= 65535);                                                   \
    for (int i = 0; i < count && result == BlasResult::success; ++i)                                         \
      result =                                                                                               \
          Of##letter::trsm(side, half, view, diagonal, alpha, {a[i], m, m, a_pitch}, {b[i], m, n, b_pitch}); \
    return result;                                                                                           \
  }
MANYMAT_FOR_EACH_TYPE(MANYMAT_DEFINE, )

}  // namespace manymat::emulator
