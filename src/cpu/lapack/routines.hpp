// The LAPACK and BLAS routines, found at run time, and how to call them.
#pragma once

#include <cstddef>
#include <type_traits>

#include "job/job.hpp"

namespace manymat::cpu::lapack {

// By their real names. For complex types "or" becomes "un", and "sy" "he".
enum class Routine {
  gemm,
  gemv,
  trsm,
  trsv,

  potrf,
  potri,
  trtri,
  getrf,
  larf,
  geqrf,
  orgqr,
  ormqr,
  syevd,
  sygvd,
  gesdd,
  geevx,
  count
};

struct Library {
  void* routines[int(Routine::count)][4] = {};  // by Type
  // Null if the library has no threads, or none that we know how to count.
  int (*get_threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
};

// Null if there is none. The first call may take Python's lock, and holds none of ours meanwhile.
const Library* library();

template <class T>
inline constexpr Type type_for = sizeof(kernel::RealOf<T>) == 4
                                     ? (kernel::is_complex<T> ? Type::complex64 : Type::float32)
                                     : (kernel::is_complex<T> ? Type::complex128 : Type::float64);

// Fortran takes everything by address, and after that the lengths of up to four strings.
template <class T, class... Arguments>
void call(Routine routine, Arguments... arguments) {
  static_assert(!(std::is_same_v<Arguments, Long> || ...), "LAPACK's integers have 32 bits");
  const auto address = []<class Argument>(Argument& argument) -> const void* {
    if constexpr (std::is_pointer_v<Argument>)
      return argument;
    else
      return &argument;
  };
  using Length = std::size_t;
  using Function = void(decltype(address(arguments))..., Length, Length, Length, Length);
  void* const function = library()->routines[int(routine)][int(type_for<T>)];
  reinterpret_cast<Function*>(function)(address(arguments)..., 1, 1, 1, 1);
}

}  // namespace manymat::cpu::lapack
