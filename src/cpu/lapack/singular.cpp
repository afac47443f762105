// The singular value decomposition, and least squares.
#include <vector>

#include "cpu/lapack/drivers.hpp"
#include "manymat/algorithm/rank.hpp"
#include "manymat/algorithm/scaling.hpp"
#include "manymat/algorithm/spectrum.hpp"

namespace manymat::cpu::lapack {
namespace {

// Of an m x n matrix with m >= n, which it destroys. All are held by columns.
template <class T, class Real = kernel::RealOf<T>>
struct Decomposition {
  Matrix<T> u, vh;
  Matrix<Real> values;
  int failure = 0;

  Decomposition(Entry<T>& entry, Matrix<T> a, int u_columns)
      : u(entry.take(u_columns, a.columns)),
        vh(entry.take(u_columns == 0 ? 0 : a.rows, a.rows)),
        values(entry.template take<Real>(1, a.rows)) {
    const int m = a.columns, n = a.rows;
    // The lengths of gesdd's workspaces must be ints.
    if (u_columns != 0 && 8.0 * m * n > INT_MAX) {
      failure = 1;
      return;
    }
    const Matrix<int> integers = entry.template take<int>(1, 8 * n);
    const auto run_with = [&](auto... workspaces) {
      call<T>(Routine::gesdd,
              u_columns == 0   ? 'N'
              : u_columns == n ? 'S'
                               : 'A',
              m, n, a.data, int(a.pitch), values.data, u.data, int(u.pitch), vh.data, int(vh.pitch),
              workspaces..., integers.data, &failure);
    };
    if constexpr (kernel::is_complex<T>) {
      const int reals = u_columns == 0 ? 7 * n : n * std::max(5 * n + 7, 2 * m + 2 * n + 1);
      Real* const more = entry.template take<Real>(1, reals).data;
      with_workspace(entry, [&](T* work, int length) { run_with(work, length, more); });
    } else {
      with_workspace(entry, run_with);
    }
  }
};

template <class T, class U>
void store_number(Entry<T>& entry, int output, U number) {
  entry.store(output, Matrix<U>{&number, 1, 1, 1});
}

template <class T, class Real = kernel::RealOf<T>>
Real load_tolerance(Entry<T>& entry, int input) {
  const kernel::Options& options = entry.job.work.options;
  const Real* const own = options.flag ? entry.template load<Real>(input).data : nullptr;
  return kernel::tolerance_of(options, own, entry.verdict);
}

struct Svd {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Matrix<T> a = entry.load_general(Order::columns);
    if (!entry.is_sound()) return Outcome::done;
    const auto [m, n, k] = entry.job.work.dims;
    const auto factor = scale_if_extreme(a, Part::full);
    const Decomposition<T> found(entry, a, k);
    if (found.failure != 0) return Outcome::declined;
    for (int j = 0; j < k; ++j)
      kernel::fix_phases(by_columns(found.u), m, kernel::strided(found.vh), n, j, entry.job.work.options.flag,
                         false);
    for (int j = 0; j < n; ++j) found.values[j] = std::abs(found.values[j]) / factor;
    entry.store(0, found.u, Order::columns);
    entry.store(1, found.values);
    entry.store(2, found.vh, Order::columns);
    return Outcome::done;
  }
};

struct Svdvals {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    using Real = kernel::RealOf<T>;
    const Matrix<T> a = entry.load_general(Order::columns);
    const Real rtol = load_tolerance(entry, 1);
    if (!entry.is_sound()) return store_number(entry, 2, -1), Outcome::done;
    const Real factor = scale_if_extreme(a, Part::full);
    const Decomposition<T> found(entry, a, 0);
    if (found.failure != 0) return Outcome::declined;
    store_number(entry, 1, kernel::condition_of(found.values.data, a.rows));
    store_number(entry, 2, kernel::Rank<Real>(found.values.data, a.rows, rtol).count);
    for (int j = 0; j < a.rows; ++j) found.values[j] = std::abs(found.values[j]) / factor;
    entry.store(0, found.values);
    return Outcome::done;
  }
};

// As the programs lstsq and least_norm. For the latter the input is Aᵀ = Q R, and conj(x) = Q (Rᴴ)⁺ conj(b).
template <bool IsWide>
struct LeastSquares {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    using Real = kernel::RealOf<T>;
    const Matrix<T> a = entry.load_general(Order::columns);
    const Real rtol = load_tolerance(entry, 2);
    if (!entry.is_sound()) return store_number(entry, 1, -1), Outcome::done;
    const int m = a.columns, n = a.rows;
    const int exponent = std::ilogb(scale_if_extreme(a, Part::full));
    std::vector<int> exponents;
    const Matrix<T> x = scaled_sides(entry, m, n, exponents), tau = entry.take(1, n);
    with_workspace(entry, [&](T* work, int length) {
      call<T>(Routine::geqrf, m, n, a.data, int(a.pitch), tau.data, work, length, 0);
    });
    const auto apply_q = [&](char way) {
      with_workspace(entry, [&](T* work, int length) {
        call<T>(Routine::ormqr, 'L', way, m, x.rows, n, a.data, int(a.pitch), tau.data, x.data, int(x.pitch),
                work, length, 0);
      });
    };
    if (!IsWide) apply_q(kernel::is_complex<T> ? 'C' : 'T');
    const int rank = solve(entry, a, x, rtol);
    if (rank < 0) return Outcome::declined;
    if (IsWide) apply_q('N');

    for (int j = 0; j < x.rows; ++j) {
      const bool is_spoilt = exponents[j] == spoilt;
      const kernel::PowerOfTwo<Real> unscaled(is_spoilt ? 0 : exponent - exponents[j]);
      for (T& value : std::span(&x(j, 0), m))
        value = is_spoilt ? kernel::all_nan<T>() : unscaled(IsWide ? kernel::conjugate(value) : value);
    }
    entry.store(0, Matrix<T>{x.data, entry.job.work.outputs[0].columns, IsWide ? m : n, x.pitch},
                Order::columns);
    store_number(entry, 1, rank);
    return Outcome::done;
  }

  static constexpr int spoilt = INT_MIN;

  // By columns of length m, each near 1. One that is not finite is left zero.
  template <class T>
  static Matrix<T> scaled_sides(Entry<T>& entry, int m, int n, std::vector<int>& exponents) {
    const bool is_identity = entry.job.variant != 0;
    const Matrix<T> b = is_identity ? Matrix<T>{} : entry.load(1, Order::columns);
    const Matrix<T> x = entry.take(is_identity ? n : b.rows, m);
    exponents.resize(x.rows);
    for (int j = 0; j < x.rows; ++j) {
      std::fill_n(&x(j, 0), m, T(0));
      if (is_identity) {
        x(j, j) = T(1);
      } else if (const Matrix<T> column{&b(j, 0), 1, b.columns, b.pitch}; all_finite(column)) {
        exponents[j] = std::ilogb(scale_if_extreme(column, Part::full));
        for (int r = 0; r < b.columns; ++r) x(j, r) = IsWide ? kernel::conjugate(column[r]) : column[r];
      } else {
        exponents[j] = spoilt;
        entry.verdict.spoilt_column = true;
      }
    }
    return x;
  }

  // x ← R⁺ x or (Rᴴ)⁺ x in its first n rows. Gives the rank, or -1 if LAPACK failed.
  template <class T, class Real>
  static int solve(Entry<T>& entry, Matrix<T> factors, Matrix<T> x, Real rtol) {
    const int n = factors.rows, k = x.rows;
    const Matrix<T> r = entry.take(n, n), inverse = entry.take(n, n);
    for (int c = 0; c < n; ++c)
      for (int i = 0; i < n; ++i) inverse(c, i) = r(c, i) = i <= c ? factors(c, i) : T(0);
    int zero_pivot = 0;
    call<T>(Routine::trtri, 'U', 'N', n, inverse.data, int(inverse.pitch), &zero_pivot);
    const auto squares = [n](Matrix<T> t) {
      Real total = 0;
      for (int c = 0; c < n; ++c)
        for (int i = 0; i <= c; ++i) total += kernel::squared_modulus(t(c, i));
      return total;
    };
    if (zero_pivot == 0 &&
        kernel::proves_full_rank(squares(r) * squares(inverse), rtol, entry.job.variant != 0)) {
      call<T>(Routine::trsm, 'L', 'U', IsWide ? 'C' : 'N', 'N', n, k, T(1), r.data, int(r.pitch), x.data,
              int(x.pitch));
      return n;
    }

    const Decomposition<T> found(entry, r, n);
    if (found.failure != 0) return -1;
    const kernel::Rank<Real> kept(found.values.data, n, rtol);
    const Matrix<T> between = entry.take(k, n);
    const auto multiply = [&](char way, Matrix<T> left, Matrix<T> right, Matrix<T> product) {
      call<T>(Routine::gemm, way, 'N', n, k, n, T(1), left.data, int(left.pitch), right.data,
              int(right.pitch), T(0), product.data, int(product.pitch));
    };
    const bool is_identity = entry.job.variant != 0;
    if (!is_identity) multiply(IsWide ? 'N' : 'C', IsWide ? found.vh : found.u, x, between);
    for (int i = 0; i < n; ++i) found.values[i] = kept.inverse(found.values[i]);
    for (int j = 0; j < k; ++j)
      for (int i = 0; i < n; ++i) between(j, i) = (is_identity ? found.vh : between)(j, i) * found.values[i];
    multiply(IsWide ? 'N' : 'C', IsWide ? found.u : found.vh, between, x);
    return kept.count;
  }
};

constexpr Adapter adapters[] = {
    {"svd", {192, 160, 192, 128}, each_entry<Svd>, 0.4},
    {"svdvals", {192, 192, 192, 192}, each_entry<Svdvals>, 0.4},
    {"lstsq", {192, 144, 160, 96}, each_entry<LeastSquares<false>>, 1, true},
    {"least_norm", {80, 72, 80, 56}, each_entry<LeastSquares<true>>, 1, true},
};

}  // namespace

constinit const std::span<const Adapter> singular_adapters = adapters;

}  // namespace manymat::cpu::lapack
