// LU factors, and the solves, inverses and determinants that follow from them.
#include <numeric>

#include "cpu/lapack/triangles.hpp"
#include "manymat/algorithm/determinant.hpp"

namespace manymat::cpu::lapack {
namespace {

// Input 0, factorised unless it is not finite.
template <class T>
struct Factors {
  Matrix<T> lu;  // by columns
  Matrix<int> pivots;
  bool is_tame = true;

  explicit Factors(Entry<T>& entry)
      : lu(entry.load_general(Order::columns)),
        pivots(entry.template take<int>(1, std::min(lu.rows, lu.columns))) {
    std::iota(pivots.data, pivots.data + pivots.columns, 0);
    if (!entry.is_sound()) return;
    call<T>(Routine::getrf, lu.columns, lu.rows, lu.data, int(lu.pitch), pivots.data, 0);
    for (int k = 0; k < pivots.columns; ++k) --pivots[k];
    is_tame = has_tame_diagonal(lu);
  }
};

// P is the interchanges in turn, and Pᵀ the same backwards.
template <class T>
void interchange_rows(Matrix<T> b, Matrix<int> pivots, kernel::Direction way) {
  for (int turn = 0; turn < b.rows; ++turn) {
    const int k = way == kernel::Direction::forward ? turn : b.rows - 1 - turn;
    if (pivots[k] != k) std::swap_ranges(&b(k, 0), &b(k, b.columns), &b(pivots[k], 0));
  }
}

struct LuFactor {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Factors<T> factors(entry);
    if (!factors.is_tame) return Outcome::declined;
    require_nonzero_diagonal(entry, factors.lu);
    entry.store(0, factors.lu, Order::columns);
    entry.store(1, factors.pivots);
    return Outcome::done;
  }
};

struct LuSolve {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    GivenTriangles lu(entry, Part::full);
    const Matrix<T> b = entry.load_sides(2);
    const Matrix<int> pivots = entry.template load<int>(1);
    for (int k = 0; k < b.rows; ++k)
      entry.verdict.fail_if(pivots[k] < 0 || pivots[k] >= b.rows, kernel::out_of_domain);
    return lu.solve(b, [&](const auto& solve) {
      if (entry.job.variant == 0) {
        interchange_rows(b, pivots, kernel::Direction::forward);
        solve(Part::lower, View::plain, Diagonal::unit);
        solve(Part::upper, View::plain, Diagonal::stored);
      } else {
        solve(Part::upper, View::adjoint, Diagonal::stored);
        solve(Part::lower, View::adjoint, Diagonal::unit);
        interchange_rows(b, pivots, kernel::Direction::backward);
      }
    });
  }
};

struct Solve {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Factors<T> factors(entry);
    if (!factors.is_tame) return Outcome::declined;
    require_nonzero_diagonal(entry, factors.lu);
    const Matrix<T> b = entry.load_sides(1);
    if (!entry.is_sound()) return Outcome::done;
    interchange_rows(b, factors.pivots, kernel::Direction::forward);
    solve_with({factors.lu, true}, Part::lower, View::plain, Diagonal::unit, b);
    solve_with({factors.lu, true}, Part::upper, View::plain, Diagonal::stored, b);
    entry.store(0, b);
    return Outcome::done;
  }
};

// Solves X A = I, which keeps that residual small and is mostly faster than getri.
struct Inv {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Factors<T> factors(entry);
    const auto& [lu, pivots, is_tame] = factors;
    if (!is_tame) return Outcome::declined;
    require_nonzero_diagonal(entry, lu);
    if (!entry.is_sound()) return Outcome::done;
    const int n = lu.rows, panel = kernel::round_up(kernel::ceil_div(n, 8), 8);
    const Matrix<T> x = entry.take(n, n);  // by columns
    for (int c = 0; c < n; ++c) {
      std::fill_n(&x(c, 0), n, T(0));
      x(c, c) = T(1);
    }
    // U⁻¹ is triangular, so later panels of rows are shorter.
    for (int k = 0; k < n; k += panel)
      call<T>(Routine::trsm, 'R', 'U', 'N', 'N', std::min(panel, n - k), n - k, T(1), &lu(k, k),
              int(lu.pitch), &x(k, k), int(x.pitch));
    call<T>(Routine::trsm, 'R', 'L', 'N', 'U', n, n, T(1), lu.data, int(lu.pitch), x.data, int(x.pitch));
    interchange_rows(x, pivots, kernel::Direction::backward);
    entry.store(0, x, Order::columns);
    return Outcome::done;
  }
};

struct Det {
  template <class T>
  static Outcome run(Entry<T>& entry) {
    const Factors<T> factors(entry);
    const auto& [lu, pivots, is_tame] = factors;
    if (!is_tame) return Outcome::declined;
    if (!entry.is_sound()) return Outcome::done;
    kernel::Determinant<T> product;
    for (int k = 0; k < lu.rows; ++k) product.multiply(pivots[k] == k ? lu(k, k) : -lu(k, k));
    T first = entry.job.work.options.flag ? product.sign() : product.value();
    auto logarithm = product.logarithm();
    entry.store(0, Matrix<T>{&first, 1, 1, 1});
    entry.store(1, Matrix<kernel::RealOf<T>>{&logarithm, 1, 1, 1});
    return Outcome::done;
  }
};

constexpr Adapter adapters[] = {
    {"lu_factor", {68, 50, 66, 40}, each_entry<LuFactor>, 0.4},
    {"lu_solve", {112, 56, 84, 36}, each_entry<LuSolve>, 0.4},
    {"solve", {68, 50, 66, 40}, each_entry<Solve>, 0.4, true},
    {"inv", {56, 48, 56, 40}, each_entry<Inv>, 0.4},
    {"det", {72, 60, 88, 48}, each_entry<Det>, 0.4},
};

}  // namespace

constinit const std::span<const Adapter> lu_adapters = adapters;

}  // namespace manymat::cpu::lapack
