// Products, straight from the caller's memory wherever BLAS can address it. BLAS sees Cᵀ = Bᵀ Aᵀ.
#include "cpu/lapack/adapter.hpp"

namespace manymat::cpu::lapack {
namespace {

template <class T>
struct Factor {
  const T* data;
  int pitch;
  char view = 'N';

  Factor(Entry<T>& entry, int input) {
    Held<T> held = entry.borrow(input);
    // BLAS has no conjugate without a transpose.
    if (held.is_conjugated && !held.is_transposed) held = {entry.load(input)};
    data = held.stored.data, pitch = int(held.stored.pitch);
    if (held.is_transposed) view = held.is_conjugated ? 'C' : 'T';
  }
};

struct Gemm {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    using Real = kernel::RealOf<T>;
    const kernel::Work& work = entry.job.work;
    const auto scalar = [](const double(&parts)[2]) {
      return kernel::scalar_from<T>(Real(parts[0]), Real(parts[1]));
    };
    const T alpha = scalar(work.options.alpha), beta = scalar(work.options.beta);
    const auto [m, n, k] = work.dims;
    const Factor<T> a(entry, 0), b(entry, 1);

    const Operand& output = work.outputs[0];
    const int pitch = output.conjugate ? 0 : leading_dimension<T>(output);
    const Matrix<T> c =
        pitch != 0 ? Matrix<T>{reinterpret_cast<T*>(entry.locate(output)), m, k, pitch} : entry.take(m, k);
    if (work.options.flag) copy_in(work.inputs[2], entry.locate(work.inputs[2]), Part::full, c);

    // y = alpha M x + beta y, for M as BLAS sees the stored matrix, or its transpose.
    const auto times_vector = [&](const Factor<T>& matrix, bool transposes, int length, const T* x, int step,
                                  int result_step) {
      // Some builds scale y by a zero beta, which would keep a NaN.
      for (int i = 0; i < length && !work.options.flag; ++i) c.data[Long{i} * result_step] = T(0);
      call<T>(Routine::gemv, transposes ? 'T' : 'N', transposes ? n : length, transposes ? length : n, alpha,
              matrix.data, matrix.pitch, x, step, beta, c.data, result_step);
    };
    const bool conjugates = a.view == 'C' || b.view == 'C';
    if (k == 1 && !conjugates)
      times_vector(a, a.view == 'N', m, b.data, b.view == 'N' ? b.pitch : 1, int(c.pitch));
    else if (m == 1 && !conjugates)
      times_vector(b, b.view != 'N', k, a.data, a.view == 'N' ? 1 : a.pitch, 1);
    else
      call<T>(Routine::gemm, b.view, a.view, k, m, n, alpha, b.data, b.pitch, a.data, a.pitch, beta, c.data,
              int(c.pitch));
    if (pitch == 0) entry.store(0, c);
    return Outcome::done;
  }
};

constexpr Adapter adapters[] = {{"gemm", {17, 17, 17, 17}, each_entry<Gemm>}};

}  // namespace

constinit const std::span<const Adapter> product_adapters = adapters;

}  // namespace manymat::cpu::lapack
