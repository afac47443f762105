// The part of cuBLAS's ABI that we use, and a handle for each device. A test compares it with cublas_api.h.
#pragma once

#include <mutex>

#include "cuda/vendor_library.hpp"
#include "manymat/kernel/type.hpp"

namespace manymat::cuda {
namespace abi {

using BlasHandle = void*;

enum class BlasResult : int { success = 0, invalid_value = 7 };
enum class BlasView : int { plain = 0, transposed = 1, adjoint = 2 };
enum class DataType : int {
  float32 = 0,
  float64 = 1,
  float16 = 2,
  complex64 = 4,
  complex128 = 5,
  bfloat16 = 14
};
enum class Arithmetic : int { float32 = 68, strict_float32 = 69, float64 = 70 };
enum class MathMode : int { full_reductions = 16 };
enum class Algorithm : int { any = -1 };
enum class Side : int { left = 0, right = 1 };
enum class Half : int { lower = 0, upper = 1 };
enum class Diagonal : int { stored = 0, unit = 1 };

}  // namespace abi

// X(member, symbol, parameters). Each returns a BlasResult.
// clang-format off
#define MANYMAT_CUBLAS_FUNCTIONS(X)                                                                          \
  X(create, cublasCreate_v2, (abi::BlasHandle*))                                                             \
  X(set_stream, cublasSetStream_v2, (abi::BlasHandle, Stream))                                               \
  X(set_math_mode, cublasSetMathMode, (abi::BlasHandle, abi::MathMode))                                      \
  X(multiply, cublasGemmStridedBatchedEx,                                                                    \
    (abi::BlasHandle, abi::BlasView, abi::BlasView, int m, int n, int k, const void* alpha,                  \
     const void* a, abi::DataType, int a_pitch, long long a_stride,                                          \
     const void* b, abi::DataType, int b_pitch, long long b_stride, const void* beta,                        \
     void* c, abi::DataType, int c_pitch, long long c_stride, int count, abi::Arithmetic, abi::Algorithm))

#define MANYMAT_CUBLAS_ROUTINES(X, T, letter, generate_q)                                                    \
  X(trsv, cublas##letter##trsv_v2,                                                                           \
    (abi::BlasHandle handle, abi::Half half, abi::BlasView view, abi::Diagonal diagonal, int n,              \
     const T* a, int pitch, T* x, int step))                                                                 \
  X(trsm, cublas##letter##trsm_v2,                                                                           \
    (abi::BlasHandle handle, abi::Side side, abi::Half half, abi::BlasView view, abi::Diagonal diagonal,     \
     int m, int n, const T* alpha, const T* a, int a_pitch, T* b, int b_pitch))                              \
  X(trsm_batched, cublas##letter##trsmBatched,                                                               \
    (abi::BlasHandle handle, abi::Side side, abi::Half half, abi::BlasView view, abi::Diagonal diagonal,     \
     int m, int n, const T* alpha, const T* const* a, int a_pitch, T* const* b, int b_pitch, int count))
// clang-format on

struct Cublas {
  static constexpr const char* loss = "large products and factorisations go without cuBLAS";

#define MANYMAT_MEMBER(member, symbol, parameters) abi::BlasResult(*member) parameters = nullptr;
  MANYMAT_CUBLAS_FUNCTIONS(MANYMAT_MEMBER)
  struct Routines {
    MANYMAT_CUBLAS_ROUTINES(MANYMAT_MEMBER, void, S, orgqr)
  } by_type[4];
#undef MANYMAT_MEMBER
  abi::BlasHandle handle = nullptr;
  std::mutex in_use;  // from setting the handle's stream to the last call on it

  static VendorLibrary open();
  void bind(const VendorLibrary& library);
  void start();
};

// Null where cuBLAS is missing or does not start.
Cublas* cublas(int device);

abi::DataType data_type(Type type);
abi::Arithmetic arithmetic_for(Type stored);

}  // namespace manymat::cuda
