// One entry of a batch, as an adapter sees it: operands, memory, and its verdict.
#pragma once

#include "cpu/fill.hpp"
#include "cpu/lapack/buffers.hpp"
#include "cpu/lapack/copies.hpp"
#include "job/reshape.hpp"

namespace manymat::cpu::lapack {

// Buffers are row-major, which LAPACK reads as the transpose. By columns, a buffer holds the transpose, and
// LAPACK reads the matrix itself.
enum class Order { rows, columns };

// A matrix as it lies in memory.
template <class T>
struct Held {
  Matrix<T> stored;
  bool is_transposed = false, is_conjugated = false;

  Part stored_part(Part part) const { return is_transposed ? mirrored(part) : part; }
};

template <class T>
class Entry {
 public:
  const Job& job;
  kernel::Verdict<T> verdict;

  explicit Entry(const Job& given) : job(given), slots_(job.program->slots(job.work.dims, job.variant)) {}

  void begin(Long index) {
    index_ = index;
    buffers_.reuse();
    verdict = {};
  }

  bool is_sound() const { return !verdict.is_fatal(true); }

  char* locate(const Operand& operand) const { return kernel::locate(operand, job.work.batch, index_); }

  // Uninitialised.
  template <class U = T>
  Matrix<U> take(int rows, int columns) {
    // Rows a power of two apart would fight over the same few cache sets.
    const Long pitch =
        std::max(columns, 1) + (rows > 1 && columns * sizeof(U) % 512 == 0 ? 64 / sizeof(U) : 0);
    return {reinterpret_cast<U*>(buffers_.take(rows * pitch * sizeof(U))), rows, columns, pitch};
  }

  // A copy of the part of an input that its slot names.
  template <class U = T>
  Matrix<U> load(int input, Order order = Order::rows) {
    const Operand& operand = job.work.inputs[input];
    const kernel::Slot& slot = slot_with(&kernel::Slot::input, input);
    const int rows = operand.rows, columns = operand.columns;
    const bool by_rows = order == Order::rows;
    const Matrix<U> copy = by_rows ? take<U>(rows, columns) : take<U>(columns, rows);
    copy_in(by_rows ? operand : transposed(operand), locate(operand),
            by_rows ? slot.part : mirrored(slot.part), copy);
    return copy;
  }

  // An input in the caller's memory if BLAS can address it there, or else a copy. It is only to be read.
  Held<T> borrow(int input) {
    const Operand& operand = job.work.inputs[input];
    T* const data = reinterpret_cast<T*>(locate(operand));
    if (const int pitch = leading_dimension<T>(operand); pitch != 0)
      return {{data, operand.rows, operand.columns, pitch}, false, operand.conjugate};
    if (const int pitch = leading_dimension<T>(transposed(operand)); pitch != 0)
      return {{data, operand.columns, operand.rows, pitch}, true, operand.conjugate};
    return {load(input)};
  }

  // Input 0, checked.
  Matrix<T> load_general(Order order) {
    const Matrix<T> a = load(0, order);
    verdict.finite = all_finite(a);
    return a;
  }
  Matrix<T> load_hermitian(Order order, int input = 0) {
    const Matrix<T> a = load(input, order);
    for (int k = 0; k < a.rows; ++k) a(k, k) = T(kernel::real_part(a(k, k)));
    verdict.finite &= all_finite(a, order == Order::rows ? Part::lower : Part::upper);
    return a;
  }

  // Right-hand sides, of which those that are not finite become all NaN.
  Matrix<T> load_sides(int input) {
    const Matrix<T> b = load(input);
    if (all_finite(b)) return b;
    kernel::Tile<kernel::Team<1, 1>, T, kernel::dynamic, kernel::dynamic> tile(kernel::Team<1, 1>(), b);
    kernel::spoil_columns_not_finite(tile, verdict);
    return b;
  }

  template <class U>
  void store(int output, Matrix<U> result, Order order = Order::rows) const {
    const Operand& operand = job.work.outputs[output];
    if (operand.data != nullptr)
      copy_out(result, order == Order::rows ? operand : transposed(operand), locate(operand));
  }

  // Writes NaN if the matrix failed, and reports the status.
  void conclude() {
    verdict.overrule(kernel::prior_failure(job.work, index_, kernel::no_index));
    const bool fatal = verdict.is_fatal(job.program->traits.singular_is_fatal);
    for (const kernel::Slot& slot : slots_.at)
      if (fatal && slot.is_sealed())
        if (const Operand& output = job.work.outputs[slot.output]; output.data != nullptr)
          fill_outside(output, locate(output), {0, 0}, Filling::nan);
    kernel::report(job.work, index_, verdict.status(), fatal);
  }

 private:
  const kernel::Slot& slot_with(int kernel::Slot::*role, int number) const {
    return *std::ranges::find(slots_.at, number, role);
  }

  kernel::Slots slots_;
  Long index_ = 0;
  Buffers buffers_;
};

}  // namespace manymat::cpu::lapack
