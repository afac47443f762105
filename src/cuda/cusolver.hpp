// The part of cuSOLVER's ABI that we use, and handles for each device. A test compares it with cusolverDn.h.
#pragma once

#include <vector>

#include "cuda/cublas.hpp"

namespace manymat::cuda {
namespace abi {

using SolverHandle = void*;

enum class SolverResult : int { success = 0, invalid_value = 3 };

}  // namespace abi

// X(member, symbol, parameters). Each returns a SolverResult. A workspace's length counts entries, and `info`
// is on the device. These routines count in 32 bits, but unlike the 64-bit ones need no workspace on the
// host, which a captured graph would outlive.
// clang-format off
#define MANYMAT_CUSOLVER_FUNCTIONS(X)                                                                        \
  X(create, cusolverDnCreate, (abi::SolverHandle*))                                                          \
  X(set_stream, cusolverDnSetStream, (abi::SolverHandle, Stream))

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
// clang-format on

// A stream with handles of its own, which is what makes concurrent routines give the same bits every time.
struct Lane {
  abi::SolverHandle solver = nullptr;
  abi::BlasHandle blas = nullptr;
  Stream stream = nullptr;  // the first lane uses the caller's instead
  abi::Event event = nullptr;
};

struct Cusolver {
  static constexpr const char* loss = "large factorisations go without cuSOLVER";

#define MANYMAT_MEMBER(member, symbol, parameters) abi::SolverResult(*member) parameters = nullptr;
  MANYMAT_CUSOLVER_FUNCTIONS(MANYMAT_MEMBER)
  struct Routines {
    MANYMAT_CUSOLVER_ROUTINES(MANYMAT_MEMBER, void, S, orgqr)
  } by_type[4];
#undef MANYMAT_MEMBER
  abi::SolverHandle handle = nullptr;  // of the first lane
  std::vector<Lane> lanes;
  std::mutex in_use;  // around any use of a handle or a lane

  static VendorLibrary open();
  void start(const VendorLibrary& library);
  bool is_started() const { return handle != nullptr; }

  // Makes sure of that many. The first has the handles that the libraries started with.
  void add_lanes(const Cublas& blas, int count);
};

// Null where cuSOLVER is missing or does not start, which is found out once.
Cusolver* cusolver(int device);

void check(abi::SolverResult result, const char* action);

}  // namespace manymat::cuda
