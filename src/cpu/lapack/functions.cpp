// Our own algorithms on one large matrix, which in lanes would have to fill a whole group.
#include "cpu/lapack/drivers.hpp"
#include "manymat/algorithm/cholesky_update.hpp"
#include "manymat/algorithm/exponential.hpp"

namespace manymat::cpu::lapack {
namespace {

struct ByBlas {
  // BLAS sees Cᵀ = Bᵀ Aᵀ.
  template <class T>
  void subtract(Matrix<T> from, Matrix<T> a, Matrix<T> b, bool is_afresh) const {
    const int n = a.rows;
    call<T>(Routine::gemm, 'N', 'N', n, n, n, T(-1), b.data, int(b.pitch), a.data, int(a.pitch),
            T(is_afresh ? 0 : 1), from.data, int(from.pitch));
  }

  template <int Read, class Load, class Use>
  void each_entry(int n, const Load& load, const Use& use) const {
    Alone().share(n, n, [&](int r, int c) { use(r, c, load(r, c)); });
  }
};

struct MatrixExp {
  template <class T>
  [[gnu::flatten]] static Outcome run(Entry<T>& entry) {
    const Matrix<T> a = entry.load(0);
    const auto room = [&] { return entry.take(a.rows, a.rows); };
    kernel::PowersInMemory<ByBlas, T> powers({}, {a, room(), room(), room(), room()});
    kernel::Exponential(Alone(), powers, Matrix<kernel::RealOf<T>>{}).run(entry.verdict);
    entry.store(0, a);
    return Outcome::done;
  }
};

struct CholeskyUpdate {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    // The error of BLAS's sums grows with k, and the bound on ours only with n.
    constexpr int most_vectors_per_row = 64;
    const int n = entry.job.work.inputs[1].rows, k = entry.job.work.inputs[1].columns;
    if (k == 0 || k / n > most_vectors_per_row) return Outcome::declined;
    const Matrix<T> l = entry.load(0, Order::columns), v = entry.load(1),
                    work = entry.take(2, std::max(n, k));
    const auto reflect = [&](Alone, const auto& h, int count) {
      for (int c = 0; c < k; ++c) work(0, c) = h.x(c) - T(c == h.place ? h.beta : 0);
      if (count > 0)
        call<T>(Routine::larf, 'L', k, count, work.data, 1, h.gamma, &h.v(1, 0), int(v.pitch), &work(1, 0));
    };
    kernel::update_cholesky(Alone(), by_columns(l), kernel::strided(v), n, k, entry.job.work.options.flag,
                            entry.verdict, reflect);
    entry.store(0, l, Order::columns);
    return Outcome::done;
  }
};

constexpr Adapter adapters[] = {{"matrix_exp", {80, 56, 64, 40}, each_entry<MatrixExp>},
                                {"cholesky_update", {192, 192, 192, 192}, each_entry<CholeskyUpdate>}};

}  // namespace

constinit const std::span<const Adapter> function_adapters = adapters;

}  // namespace manymat::cpu::lapack
