// Factorisations by orthogonal transformations: QR, and the Hermitian eigenproblem.
#include "cpu/lapack/drivers.hpp"
#include "manymat/algorithm/spectrum.hpp"

namespace manymat::cpu::lapack {
namespace {

struct Qr {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    using Real = kernel::RealOf<T>;
    const Matrix<T> a = entry.load_general(Order::columns);
    if (!entry.is_sound()) return Outcome::done;
    const int m = a.columns, n = a.rows, k = entry.job.work.dims.k, steps = std::min(m, n);
    const Real inverse_scale = 1 / scale_if_extreme(a, Part::full);
    const Matrix<T> tau = entry.take(1, steps), r = entry.take(n, std::max(steps, k));
    with_workspace(entry, [&](T* work, int length) {
      call<T>(Routine::geqrf, m, n, a.data, int(a.pitch), tau.data, work, length, 0);
    });

    // R's rows and Q's columns are turned so that the diagonal is not negative.
    const Matrix<Real> signs = entry.template take<Real>(1, steps);
    for (int i = 0; i < steps; ++i) signs[i] = kernel::real_part(a(i, i)) < 0 ? -1 : 1;
    for (int c = 0; c < n; ++c) {
      const int height = std::min(c + 1, steps);
      for (int i = 0; i < height; ++i) r(c, i) = a(c, i) * (signs[i] * inverse_scale) + T(0);
      std::fill(&r(c, height), &r(c, r.columns), T(0));
    }
    entry.store(0, r, Order::columns);
    if (k == 0) return Outcome::done;

    const Matrix<T> q = k > n ? entry.take(k, m) : Matrix<T>{a.data, k, m, a.pitch};
    for (int c = 0; c < n && k > n; ++c) std::copy_n(&a(c, 0), m, &q(c, 0));
    with_workspace(entry, [&](T* work, int length) {
      call<T>(Routine::orgqr, m, k, steps, q.data, int(q.pitch), tau.data, work, length, 0);
    });
    for (int c = 0; c < steps; ++c)
      for (int i = 0; i < m && signs[c] < 0; ++i) q(c, i) = T(0) - q(c, i);
    entry.store(1, q, Order::columns);
    return Outcome::done;
  }
};

struct Eigh {
  // Beyond this order the length of syevd's workspace is no int.
  static constexpr int largest_with_vectors = 32766;

  template <class T>
  static Outcome run(Entry<T>& entry) {
    using Real = kernel::RealOf<T>;
    const bool is_general = entry.job.work.inputs[1].data != nullptr;
    const Matrix<T> a = entry.load_hermitian(Order::columns);
    const Matrix<T> b = is_general ? entry.load_hermitian(Order::columns, 1) : Matrix<T>{};
    if (!entry.is_sound()) return Outcome::done;
    const bool with_vectors = entry.job.work.dims.k != 0;
    const int n = a.rows;
    if (with_vectors && n > largest_with_vectors) return Outcome::declined;
    const Real factor = scale_if_extreme(a, Part::upper);
    const Real of_b = is_general ? scale_if_extreme(b, Part::upper) : 1;
    const Matrix<Real> values = entry.template take<Real>(1, n);
    const int failure = diagonalise(entry, a, b, values, with_vectors);
    if (failure != 0) {
      entry.verdict.fail_if(is_general && failure > n, failure - n);
      return entry.is_sound() ? Outcome::declined : Outcome::done;
    }
    for (int k = 0; k < n; ++k) values[k] = std::ldexp(values[k], std::ilogb(of_b) - std::ilogb(factor));
    entry.store(0, values);
    if (!with_vectors) return Outcome::done;
    for (int k = 0; k < n; ++k) {
      kernel::fix_phase(by_columns(a), n, k);
      if (of_b != 1) kernel::turn_column(by_columns(a), n, k, T(std::sqrt(of_b)));
    }
    entry.store(1, a, Order::columns);
    return Outcome::done;
  }

  template <class T, class Real>
  static int diagonalise(Entry<T>& entry, Matrix<T> a, Matrix<T> b, Matrix<Real> values, bool with_vectors) {
    const int n = a.rows;
    const Matrix<int> integers = entry.template take<int>(1, 3 + 5 * n);
    int failure = 0;
    const auto run_with = [&](auto... workspaces) {
      const char job = with_vectors ? 'V' : 'N';
      if (b.data == nullptr)
        call<T>(Routine::syevd, job, 'L', n, a.data, int(a.pitch), values.data, workspaces..., integers.data,
                integers.columns, &failure);
      else
        call<T>(Routine::sygvd, 1, job, 'L', n, a.data, int(a.pitch), b.data, int(b.pitch), values.data,
                workspaces..., integers.data, integers.columns, &failure);
    };
    // The length that these ask for leaves the reflections no room to work in blocks.
    const int for_blocks = 64 * (n + 65);
    if constexpr (kernel::is_complex<T>) {
      const Matrix<Real> reals = entry.template take<Real>(1, 1 + 5 * n + (with_vectors ? 2 * n * n : 0));
      with_workspace(
          entry, [&](T* work, int length) { run_with(work, length, reals.data, reals.columns); }, for_blocks);
    } else {
      with_workspace(entry, run_with, for_blocks);
    }
    return failure;
  }
};

constexpr Adapter adapters[] = {
    {"qr", {144, 112, 144, 80}, each_entry<Qr>},
    {"eigh", {192, 176, 192, 160}, each_entry<Eigh>, 0.4},
    {"eigh_general", {192, 176, 192, 144}, each_entry<Eigh>, 0.4},
};

}  // namespace

constinit const std::span<const Adapter> orthogonal_adapters = adapters;

}  // namespace manymat::cpu::lapack
