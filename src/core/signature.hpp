// The shapes and types of a call, worked out and checked before any work.
#pragma once

#include <string>

#include "core/call.hpp"

namespace manymat {

// One batch entry of an array, as a matrix. An axis that the array lacks has extent 1.
struct Core {
  int rows = 1, columns = 1;
  bool has_rows = true, has_columns = true;
  kernel::Element element = kernel::Element::scalar;

  int rank() const { return int(has_rows) + int(has_columns); }

  static Core vector(int length, kernel::Element element) { return {1, length, false, true, element}; }
  static Core number(kernel::Element element) { return {1, 1, false, false, element}; }
};

class Signature {
 public:
  // Throws std::invalid_argument or TypeError.
  explicit Signature(const Call& call);

  // For an operation's check(). Each declares how that input is read.
  Core matrix(int input);
  Core square(int input);
  Core matrix_or_vector(int input, bool as_column);
  // Right-hand sides for the n x n input 0: columns, or with `left` false, rows.
  Core sides(int input, int n, bool left = true);
  void indices(int input, int length);
  // One real number for each matrix, which has no say in the result's type.
  void parameter(int input);
  // An input that broadcasts to these matrices too, not only over the batch.
  void broadcast_to(int input, Core core);
  void result(Core core) { outputs_[output_count_++] = core; }
  void require_complex() { is_complex_ = true; }

  // "inv: a has shape (3, 4), but needs ..."
  [[noreturn]] void reject(int input, const std::string& need) const;
  [[noreturn]] void reject_type(const char* name, Type type, const std::string& need) const;

  const Shape& batch() const { return batch_; }
  Long batch_count() const { return batch_count_; }
  Type computed_type() const { return computed_; }
  bool reads(int input) const { return reads_[input]; }
  const Core& input(int number) const { return inputs_[number]; }
  const Core& output(int number) const { return outputs_[number]; }
  int output_count() const { return output_count_; }
  Shape output_shape(int number) const;
  Type output_type(int number) const { return type_of(outputs_[number].element, result_); }

  // For outputs that the caller made. `name` overrides the operation's own name for them.
  void check_output(int number, const char* name = nullptr) const;

 private:
  [[noreturn]] void reject(const char* name, const Array& array, const std::string& need) const;
  void check_view(const char* name, const Array& array, int core_rank) const;
  void declare(int input, Core core);
  int extent(int input, int from_end) const;
  void broadcast();
  void promote();
  void check_sizes() const;

  const Call& call_;
  Core inputs_[kernel::max_operands], outputs_[kernel::max_operands];
  bool reads_[kernel::max_operands] = {};
  int output_count_ = 0;
  Shape batch_;
  Long batch_count_ = 1;
  bool is_complex_ = false;
  Type result_ = Type::float32, computed_ = Type::float32;
};

std::string to_string(const Shape& shape);

}  // namespace manymat
