// The part of cuSOLVER's ABI that we use, and handles for each device. A test compares it with cusolverDn.h.
#pragma once

#include <cstdint>
#include <vector>

#include "cuda/cublas.hpp"

namespace manymat::cuda {
namespace abi {

using SolverHandle = void*;
using SolverSettings = void*;

enum class SolverResult : int {
  success = 0,
  out_of_memory = 2,
  invalid_value = 3,
  execution_failed = 6,
  internal_error = 7
};
enum class Wanted : int { values = 0, vectors = 1 };

}  // namespace abi

// X(member, symbol, parameters). Each returns a SolverResult. A workspace's length counts entries, and `info`
// is on the device. The direct routines count in 32 bits, but unlike the 64-bit ones need no workspace on the
// host, which a captured graph would outlive.
// clang-format off
#define MANYMAT_CUSOLVER_FUNCTIONS(X)                                                                        \
  X(create, cusolverDnCreate, (abi::SolverHandle*))                                                          \
  X(create_settings, cusolverDnCreateParams, (abi::SolverSettings*))                                         \
  X(set_stream, cusolverDnSetStream, (abi::SolverHandle, Stream))                                            \
  MANYMAT_CUSOLVER_SPECTRAL(X)

#define MANYMAT_CUSOLVER_ROUTINES(X, T, letter, generate_q)                                                  \
  X(potrf_length, cusolverDn##letter##potrf_bufferSize,                                                      \
    (abi::SolverHandle handle, abi::Half half, int n, T* a, int pitch, int* length))                         \
  X(potrf, cusolverDn##letter##potrf,                                                                        \
    (abi::SolverHandle handle, abi::Half half, int n, T* a, int pitch, T* work, int length, int* info))      \
  X(potrf_batched, cusolverDn##letter##potrfBatched,                                                         \
    (abi::SolverHandle handle, abi::Half half, int n, T** a, int pitch, int* infos, int count))              \
  X(getrf_length, cusolverDn##letter##getrf_bufferSize,                                                      \
    (abi::SolverHandle handle, int m, int n, T* a, int pitch, int* length))                                  \
  X(getrf, cusolverDn##letter##getrf,                                                                        \
    (abi::SolverHandle handle, int m, int n, T* a, int pitch, T* work, int* pivots, int* info))              \
  X(geqrf_length, cusolverDn##letter##geqrf_bufferSize,                                                      \
    (abi::SolverHandle handle, int m, int n, T* a, int pitch, int* length))                                  \
  X(geqrf, cusolverDn##letter##geqrf,                                                                        \
    (abi::SolverHandle handle, int m, int n, T* a, int pitch, T* tau, T* work, int length, int* info))       \
  X(orgqr_length, cusolverDn##letter##generate_q##_bufferSize,                                               \
    (abi::SolverHandle handle, int m, int n, int k, const T* a, int pitch, const T* tau, int* length))       \
  X(orgqr, cusolverDn##letter##generate_q,                                                                   \
    (abi::SolverHandle handle, int m, int n, int k, T* a, int pitch, const T* tau, T* work, int length,      \
     int* info))

// The spectral routines count in 64 bits, and each has a twin that gives the bytes of its two workspaces.
#define MANYMAT_SYEV(T)                                                                                      \
  abi::SolverHandle handle, abi::SolverSettings settings, abi::Wanted wanted, abi::Half half,                \
  std::int64_t n, abi::DataType a_type, T* a, std::int64_t a_pitch, abi::DataType w_type, T* w,              \
  abi::DataType computed
#define MANYMAT_GESVD(T, first_option, second_option)                                                        \
  abi::SolverHandle handle, abi::SolverSettings settings, first_option, second_option, std::int64_t m,       \
  std::int64_t n, abi::DataType a_type, T* a, std::int64_t a_pitch, abi::DataType s_type, T* s,              \
  abi::DataType u_type, T* u, std::int64_t u_pitch, abi::DataType v_type, T* v, std::int64_t v_pitch,        \
  abi::DataType computed
#define MANYMAT_GEEV(T)                                                                                      \
  abi::SolverHandle handle, abi::SolverSettings settings, abi::Wanted on_left, abi::Wanted wanted,           \
  std::int64_t n, abi::DataType a_type, T* a, std::int64_t a_pitch, abi::DataType w_type, T* w,              \
  abi::DataType u_type, T* u, std::int64_t u_pitch, abi::DataType v_type, T* v, std::int64_t v_pitch,        \
  abi::DataType computed
#define MANYMAT_NEEDS std::size_t* device_bytes, std::size_t* host_bytes
#define MANYMAT_SPACES void* work, std::size_t device_bytes, void* pinned, std::size_t host_bytes, int* info

#define MANYMAT_CUSOLVER_SPECTRAL(X)                                                                         \
  X(syevd_needs, cusolverDnXsyevd_bufferSize, (MANYMAT_SYEV(const void), MANYMAT_NEEDS))                     \
  X(syevd, cusolverDnXsyevd, (MANYMAT_SYEV(void), MANYMAT_SPACES))                                           \
  X(gesvd_needs, cusolverDnXgesvd_bufferSize,                                                                \
    (MANYMAT_GESVD(const void, signed char of_u, signed char of_v), MANYMAT_NEEDS))                          \
  X(gesvd, cusolverDnXgesvd, (MANYMAT_GESVD(void, signed char of_u, signed char of_v), MANYMAT_SPACES))      \
  X(gesvdp_needs, cusolverDnXgesvdp_bufferSize,                                                              \
    (MANYMAT_GESVD(const void, abi::Wanted wanted, int is_thin), MANYMAT_NEEDS))                             \
  X(gesvdp, cusolverDnXgesvdp,                                                                               \
    (MANYMAT_GESVD(void, abi::Wanted wanted, int is_thin), MANYMAT_SPACES, double* perturbation))

// From release 11.7.1, and null before it.
#define MANYMAT_CUSOLVER_RECENT(X)                                                                           \
  X(syev_batched_needs, cusolverDnXsyevBatched_bufferSize,                                                   \
    (MANYMAT_SYEV(const void), MANYMAT_NEEDS, std::int64_t count))                                           \
  X(syev_batched, cusolverDnXsyevBatched, (MANYMAT_SYEV(void), MANYMAT_SPACES, std::int64_t count))          \
  X(geev_needs, cusolverDnXgeev_bufferSize, (MANYMAT_GEEV(const void), MANYMAT_NEEDS))                       \
  X(geev, cusolverDnXgeev, (MANYMAT_GEEV(void), MANYMAT_SPACES))
// clang-format on

// A stream with handles of its own, which is what makes concurrent routines give the same bits every time.
struct Lane {
  abi::SolverHandle solver = nullptr;
  abi::SolverSettings settings = nullptr;
  abi::BlasHandle blas = nullptr;
  Stream stream = nullptr;  // the first lane uses the caller's instead
  abi::Event event = nullptr;
  void* pinned = nullptr;  // kept between calls, since pinning is slow
  std::size_t pinned_bytes = 0;

  // Makes sure of that much. Throws std::bad_alloc.
  void pin(std::size_t bytes);
};

struct Cusolver {
  static constexpr const char* loss = "large factorisations go without cuSOLVER";

#define MANYMAT_MEMBER(member, symbol, parameters) abi::SolverResult(*member) parameters = nullptr;
  MANYMAT_CUSOLVER_FUNCTIONS(MANYMAT_MEMBER)
  MANYMAT_CUSOLVER_RECENT(MANYMAT_MEMBER)
  struct Routines {
    MANYMAT_CUSOLVER_ROUTINES(MANYMAT_MEMBER, void, S, orgqr)
  } by_type[4];
#undef MANYMAT_MEMBER
  abi::SolverHandle handle = nullptr;  // these two are the first lane's
  abi::SolverSettings settings = nullptr;
  std::vector<Lane> lanes;
  std::mutex in_use;  // around any use of a handle or a lane

  static VendorLibrary open();
  void bind(const VendorLibrary& library);
  void start();

  // Makes sure of that many. The first has the handles that the libraries started with.
  void add_lanes(const Cublas& blas, int count);
};

// Null where cuSOLVER is missing or does not start.
Cusolver* cusolver(int device);

}  // namespace manymat::cuda
