// cuSOLVER's spectral routines, by the system's LAPACK. They refuse what the manual forbids, and what the
// real ones are known to hang or fail on.
#include <dlfcn.h>

#include <atomic>
#include <climits>
#include <cstring>
#include <vector>

#include "exports.hpp"
#include "factorisations.hpp"
#include "job/job.hpp"

namespace manymat::emulator {

int manymat_solver_faults = 0, manymat_solver_calls = 0;

namespace {

using abi::DataType;
using abi::SolverResult;
using abi::Wanted;
using kernel::RealOf;

// Fortran takes everything by address, and after that the lengths of two strings. Gives `info`.
template <class S, class... Arguments>
int lapack(const char* real_name, const char* complex_name, int order, Arguments... arguments) {
  static void* const library = dlopen("liblapack.so.3", RTLD_NOW | RTLD_LOCAL);
  const char letter = "sdcz"[(kernel::is_complex<S> ? 2 : 0) + sizeof(RealOf<S>) / 8];
  const std::string name = letter + std::string(kernel::is_complex<S> ? complex_name : real_name) + "_";
  void* const function = library != nullptr ? dlsym(library, name.c_str()) : nullptr;
  if (function == nullptr) throw std::runtime_error("the emulator needs " + name + " from liblapack.so.3");
  const auto call = [&](auto... all) {
    reinterpret_cast<void (*)(decltype(all)..., std::size_t, std::size_t)>(function)(all..., 1, 1);
  };
  const auto address = []<class Argument>(Argument& argument) -> const void* {
    if constexpr (std::is_pointer_v<Argument>)
      return argument;
    else
      return &argument;
  };
  int length = 70 * order, info = 0;
  std::vector<S> work(length);
  std::vector<RealOf<S>> reals(length);
  if constexpr (kernel::is_complex<S>)
    call(address(arguments)..., work.data(), &length, reals.data(), &info);
  else
    call(address(arguments)..., work.data(), &length, &info);
  return info;
}

Type type_named(DataType type) {
  return type == DataType::float32     ? Type::float32
         : type == DataType::float64   ? Type::float64
         : type == DataType::complex64 ? Type::complex64
                                       : Type::complex128;
}

// What a routine and its twin both check.
struct Request {
  Type type;
  int m, n, pitch, count = 1;
  bool is_valid;

  Request(abi::SolverHandle handle, abi::SolverSettings settings, Long rows, Long columns, Long a_pitch,
          std::initializer_list<DataType> scalars, DataType of_values, kernel::Element values)
      : type(type_named(*scalars.begin())), m(int(rows)), n(int(columns)), pitch(int(a_pitch)) {
    is_valid = handle != nullptr && settings != nullptr && n >= 1 && m >= n && pitch >= m &&
               4 * rows * columns <= INT_MAX && type_named(of_values) == type_of(values, type) &&
               std::ranges::count(scalars, *scalars.begin()) == std::ssize(scalars) &&
               require_context() == abi::Result::success;
  }

  void require_aligned(std::initializer_list<const void*> scalars, const void* values, DataType of_values) {
    const auto is_aligned = [](const void* memory, Type entry) {
      return reinterpret_cast<std::uintptr_t>(memory) % size_of(entry) == 0;
    };
    is_valid &= is_aligned(values, type_named(of_values));
    for (const void* memory : scalars) is_valid &= is_aligned(memory, type);
  }

  // Like the real one, the batched routine asks for much even for small matrices.
  std::size_t on_device() const {
    return (3 * Long{m} * n * size_of(type) + (count > 1 ? 1 << 18 : 9)) * count;
  }
  std::size_t on_host() const { return 16 * n + 5; }

  SolverResult ask(MANYMAT_NEEDS) const {
    *device_bytes = on_device();
    *host_bytes = on_host();
    return is_valid ? SolverResult::success : SolverResult::invalid_value;
  }

  // Calls solve(matrix, index), which gives `info`.
  template <class Solve>
  SolverResult run(void* a, MANYMAT_SPACES, const Solve& solve) const {
    const auto is_clear = [](const void* memory, std::size_t bytes) {
      return std::string_view(static_cast<const char*>(memory), bytes).find_first_not_of('\0') ==
             std::string_view::npos;
    };
    if (!is_valid || manymat_is_capturing != 0 || device_bytes < on_device() || host_bytes < on_host() ||
        !is_pinned(pinned, host_bytes) || !is_clear(work, on_device()) || !is_clear(pinned, on_host()))
      return SolverResult::invalid_value;
    std::memset(work, 0xFF, device_bytes);
    std::memset(pinned, 0xFF, host_bytes);
    const bool fails = std::atomic_ref(manymat_solver_faults)-- > 0;
    ++std::atomic_ref(manymat_solver_calls);
    return with_scalar(type, [&]<class S>(S) {
      for (int index = 0; index < count; ++index) {
        const ColumnMajor<S> matrix(static_cast<S*>(a) + Long{index} * pitch * n, m, n, pitch);
        if (!is_moderate(matrix)) return SolverResult::invalid_value;
        info[index] = fails && index == count - 1 ? 1 : solve(matrix, index);
      }
      return SolverResult::success;
    });
  }

  // LAPACK scales for itself, but cuSOLVER does not.
  template <class S>
  static bool is_moderate(ColumnMajor<S> a) {
    RealOf<S> largest = 0;
    for (int c = 0; c < a.columns; ++c)
      for (int r = 0; r < a.rows; ++r) {
        if (!kernel::is_finite(a(r, c))) return false;
        largest = std::max(largest, kernel::largest_part(a(r, c)));
      }
    return std::abs(kernel::exponent_of(largest)) < kernel::FormatOf<S>::bias / 3;
  }
};

Request hermitian(MANYMAT_SYEV(const void), Long count) {
  Request request(handle, settings, n, n, a_pitch, {a_type, computed}, w_type, kernel::Element::real);
  request.count = int(count);
  request.require_aligned({a}, w, w_type);
  request.is_valid &= wanted == Wanted::values || wanted == Wanted::vectors;
  request.is_valid &=
      half == abi::Half::lower && count >= 1 && count < 32768 && n * a_pitch * count <= INT_MAX;
  return request;
}

Request singular(MANYMAT_GESVD(const void, signed char of_u, signed char of_v)) {
  Request request(handle, settings, m, n, a_pitch, {a_type, u_type, v_type, computed}, s_type,
                  kernel::Element::real);
  request.require_aligned({a, u, v}, s, s_type);
  request.is_valid &= u_pitch >= m && v_pitch >= n && of_u == of_v && std::strchr("ASN", of_u) != nullptr;
  return request;
}

Request general(MANYMAT_GEEV(const void)) {
  Request request(handle, settings, n, n, a_pitch, {a_type, u_type, v_type, computed}, w_type,
                  kernel::Element::complex);
  request.require_aligned({a, u, v}, w, w_type);
  request.is_valid &=
      on_left == Wanted::values && u_pitch >= 1 && v_pitch >= (wanted == Wanted::vectors ? n : 1);
  return request;
}

char letter_for(Wanted wanted) { return wanted == Wanted::vectors ? 'V' : 'N'; }
signed char extent_for(Wanted wanted, int is_thin) {
  return wanted == Wanted::values ? 'N' : is_thin != 0 ? 'S' : 'A';
}

// The polar decomposition of a singular matrix is perturbed, and says so. That of a nearly singular one is
// not quite unitary.
template <class S, class Real = RealOf<S>>
double imitate_polar(ColumnMajor<S> u, ColumnMajor<S> v, Real* s, bool has_vectors) {
  constexpr Real eps = kernel::FormatOf<S>::epsilon;
  const int n = v.rows;
  const Real ratio = s[n - 1] / s[0], shift = ratio < eps ? 1000 * Real(n) * eps * s[0] : 0;
  for (int j = 0; j < n; ++j) s[j] += shift;
  if (!has_vectors) return shift;
  adjoin(v);
  for (int r = 0; r < u.rows && shift == 0 && ratio < 20 * eps; ++r) u(r, n - 1) = u(r, n - 1) * Real(0.9);
  return shift;
}

}  // namespace

#define MANYMAT_SYEV_ARGUMENTS handle, settings, wanted, half, n, a_type, a, a_pitch, w_type, w, computed
#define MANYMAT_GESVD_ARGUMENTS(first, second)                                                         \
  handle, settings, first, second, m, n, a_type, a, a_pitch, s_type, s, u_type, u, u_pitch, v_type, v, \
      v_pitch, computed
#define MANYMAT_GEEV_ARGUMENTS                                                                        \
  handle, settings, on_left, wanted, n, a_type, a, a_pitch, w_type, w, u_type, u, u_pitch, v_type, v, \
      v_pitch, computed
#define MANYMAT_SPACE_ARGUMENTS work, device_bytes, pinned, host_bytes, info

SolverResult cusolverDnXsyevBatched_bufferSize(MANYMAT_SYEV(const void), MANYMAT_NEEDS, std::int64_t count) {
  return hermitian(MANYMAT_SYEV_ARGUMENTS, count).ask(device_bytes, host_bytes);
}

SolverResult cusolverDnXsyevBatched(MANYMAT_SYEV(void), MANYMAT_SPACES, std::int64_t count) {
  return hermitian(MANYMAT_SYEV_ARGUMENTS, count)
      .run(a, MANYMAT_SPACE_ARGUMENTS, [&]<class S>(ColumnMajor<S> x, int index) {
        return lapack<S>("syev", "heev", x.rows, letter_for(wanted), 'L', x.rows, x.data, x.pitch,
                         static_cast<RealOf<S>*>(w) + index * n);
      });
}

SolverResult cusolverDnXsyevd_bufferSize(MANYMAT_SYEV(const void), MANYMAT_NEEDS) {
  return hermitian(MANYMAT_SYEV_ARGUMENTS, 1).ask(device_bytes, host_bytes);
}

SolverResult cusolverDnXsyevd(MANYMAT_SYEV(void), MANYMAT_SPACES) {
  return cusolverDnXsyevBatched(MANYMAT_SYEV_ARGUMENTS, MANYMAT_SPACE_ARGUMENTS, 1);
}

SolverResult cusolverDnXgesvd_bufferSize(MANYMAT_GESVD(const void, signed char of_u, signed char of_v),
                                         MANYMAT_NEEDS) {
  return singular(MANYMAT_GESVD_ARGUMENTS(of_u, of_v)).ask(device_bytes, host_bytes);
}

SolverResult cusolverDnXgesvd(MANYMAT_GESVD(void, signed char of_u, signed char of_v), MANYMAT_SPACES) {
  return singular(MANYMAT_GESVD_ARGUMENTS(of_u, of_v))
      .run(a, MANYMAT_SPACE_ARGUMENTS, [&]<class S>(ColumnMajor<S> x, int) {
        return lapack<S>("gesvd", "gesvd", x.rows, of_u, of_v, x.rows, x.columns, x.data, x.pitch, s, u,
                         int(u_pitch), v, int(v_pitch));
      });
}

SolverResult cusolverDnXgesvdp_bufferSize(MANYMAT_GESVD(const void, Wanted wanted, int is_thin),
                                          MANYMAT_NEEDS) {
  const signed char extent = extent_for(wanted, is_thin);
  return singular(MANYMAT_GESVD_ARGUMENTS(extent, extent)).ask(device_bytes, host_bytes);
}

SolverResult cusolverDnXgesvdp(MANYMAT_GESVD(void, Wanted wanted, int is_thin), MANYMAT_SPACES,
                               double* perturbation) {
  const signed char extent = extent_for(wanted, is_thin);
  const SolverResult result =
      cusolverDnXgesvd(MANYMAT_GESVD_ARGUMENTS(extent, extent), MANYMAT_SPACE_ARGUMENTS);
  if (result != SolverResult::success || *info != 0) return result;
  *perturbation = with_scalar(type_named(a_type), [&]<class S>(S) {
    return imitate_polar<S>({u, int(m), int(n), int(u_pitch)}, {v, int(n), int(n), int(v_pitch)},
                            static_cast<RealOf<S>*>(s), wanted == Wanted::vectors);
  });
  return result;
}

SolverResult cusolverDnXgeev_bufferSize(MANYMAT_GEEV(const void), MANYMAT_NEEDS) {
  return general(MANYMAT_GEEV_ARGUMENTS).ask(device_bytes, host_bytes);
}

SolverResult cusolverDnXgeev(MANYMAT_GEEV(void), MANYMAT_SPACES) {
  return general(MANYMAT_GEEV_ARGUMENTS).run(a, MANYMAT_SPACE_ARGUMENTS, [&]<class S>(ColumnMajor<S> x, int) {
    const auto solve = [&](auto*... values) {
      return lapack<S>("geev", "geev", x.rows, 'N', letter_for(wanted), x.rows, x.data, x.pitch, values..., u,
                       int(u_pitch), v, int(v_pitch));
    };
    if constexpr (kernel::is_complex<S>) {
      return solve(w);
    } else {
      std::vector<S> real(n), imaginary(n);
      const int outcome = solve(real.data(), imaginary.data());
      for (int j = 0; j < n; ++j) static_cast<kernel::Complex<S>*>(w)[j] = {real[j], imaginary[j]};
      return outcome;
    }
  });
}

}  // namespace manymat::emulator
