// The general eigenproblem.
#include "cpu/lapack/drivers.hpp"
#include "manymat/algorithm/eigenvectors.hpp"

namespace manymat::cpu::lapack {
namespace {

template <class T, class Real = kernel::RealOf<T>>
class Eigensystem {
 public:
  Matrix<kernel::Complex<Real>> values;
  Matrix<T> vectors;  // by columns, and packed if real
  bool is_scaled = false;

  Eigensystem(Entry<T>& entry, int n, int k)
      : values(entry.template take<kernel::Complex<Real>>(1, n)), vectors(entry.take(k, n)), entry_(entry) {}

  // `balancing` is 'B' for both kinds, or 'P' for interchanges alone. Returns whether it converged.
  bool compute(Matrix<T> original, char balancing) {
    const int n = original.rows;
    const Matrix<T> a = entry_.take(n, n);
    std::copy_n(original.data, n * original.pitch - (original.pitch - n), a.data);
    const Matrix<Real> reals = entry_.template take<Real>(3, 2 * n);
    Real* const scales = &reals(2, 0);
    int low = 0, high = 0, failure = 0;
    const auto run_with = [&](auto* spare, auto*... parts) {
      with_workspace(entry_, [&](T* work, int length) {
        call<T>(Routine::geevx, balancing, 'N', vectors.rows == 0 ? 'N' : 'V', 'N', n, a.data, int(a.pitch),
                parts..., T(0), 1, vectors.data, int(vectors.pitch), &low, &high, scales, Real(0),
                &reals(1, 0), &reals(1, n), work, length, spare, &failure);
      });
    };
    if constexpr (kernel::is_complex<T>) {
      run_with(reals.data, values.data);
    } else {
      run_with(entry_.template take<int>(1, 2 * n).data, reals.data, reals.data + n);
      for (int j = 0; j < n; ++j) values[j] = {reals[j], reals[n + j]};
    }
    is_scaled = std::any_of(scales + low - 1, scales + high, [](Real scale) { return scale != 1; });
    return failure == 0;
  }

  // As has_small_residual(), but with the product by BLAS.
  bool fits(Matrix<T> a) const {
    const int n = a.rows;
    const Matrix<T> product = entry_.take(n, n);
    call<T>(Routine::gemm, 'N', 'N', n, n, n, T(1), a.data, int(a.pitch), vectors.data, int(vectors.pitch),
            T(0), product.data, int(product.pitch));
    Real norm = 0, worst = 0;
    for (int j = 0; j < n; ++j) {
      const kernel::Packing<T> column(values.data, n, j);
      const auto value = column.of_first(values[j]);
      Real error = 0, size = 0;
      for (int r = 0; r < n; ++r) {
        error += kernel::sum_of_parts(product(j, r) -
                                      column.own_part(column.entry(by_columns(vectors), r) * value));
        size += kernel::largest_part(a(j, r));
      }
      worst = std::max(worst, kernel::size_or_infinity(error));
      norm = std::max(norm, size);
    }
    return worst <= norm * (5 * kernel::Format<Real>::epsilon) * Real(n);
  }

 private:
  Entry<T>& entry_;
};

struct Eig {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    using Real = kernel::RealOf<T>;
    const Matrix<T> a = entry.load_general(Order::columns);
    if (!entry.is_sound()) return Outcome::done;
    const int n = a.rows, k = entry.job.work.dims.k;
    // Far enough from overflow for the residual, and no lower, so that balancing finds the small entries.
    const Real factor = scale_if_extreme(a, Part::full, kernel::Format<Real>::bias / 4);
    Eigensystem<T> found(entry, n, k);
    const auto packed = by_columns(found.vectors);
    const Matrix<Real> spare = entry.template take<Real>(1, n);
    if (!found.compute(a, 'B')) return Outcome::declined;
    if (k != 0 && found.is_scaled && !found.fits(a) && !found.compute(a, 'P')) return Outcome::declined;

    const auto vectors = entry.template take<kernel::Complex<Real>>(k, k);
    kernel::present(Alone(), found.values.data, kernel::PowerOfTwo<Real>(-std::ilogb(factor)), packed,
                    by_columns(vectors), n, k != 0, spare.data);
    entry.store(0, found.values);
    entry.store(1, vectors, Order::columns);
    return Outcome::done;
  }
};

constexpr Adapter adapters[] = {{"eig", {192, 192, 192, 192}, each_entry<Eig>}};

}  // namespace

constinit const std::span<const Adapter> eig_adapters = adapters;

}  // namespace manymat::cpu::lapack
