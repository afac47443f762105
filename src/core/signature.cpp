#include "core/signature.hpp"

#include <climits>
#include <cstdint>

#include "core/overlap.hpp"

namespace manymat {
namespace {

// Room to round an extent up to whole tiles in an int.
constexpr Long max_extent = INT_MAX - 65535;
// A view of one repeated entry can be larger than any memory. Room to count the bytes of a few vectors of
// such matrices in a Long.
constexpr Long max_entries = Long{1} << 48;

Shape leading(const Shape& shape, int dropped) {
  Shape head;
  for (int axis = 0; axis < shape.rank() - dropped; ++axis) head.push_back(shape[axis]);
  return head;
}

}  // namespace

std::string to_string(const Shape& shape) {
  std::string text;
  for (const Long extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + text + (shape.rank() == 1 ? ",)" : ")");
}

Signature::Signature(const Call& call) : call_(call) {
  call.operation->check(call, *this);
  promote();
  broadcast();
  if (call.sizes.is_given) check_sizes();
}

void Signature::reject(int input, const std::string& need) const {
  reject(call_.operation->inputs[input], call_.inputs[input], need);
}

void Signature::reject(const char* name, const Array& array, const std::string& need) const {
  const std::string got = array.is_given ? " has shape " + to_string(array.shape) : " is missing";
  throw std::invalid_argument(std::string(call_.operation->name) + ": " + name + got + ", but " + need);
}

void Signature::reject_type(const char* name, Type type, const std::string& need) const {
  throw TypeError(std::string(call_.operation->name) + ": " + name + " has type " + name_of(type) + ", but " +
                  need);
}

void Signature::check_view(const char* name, const Array& array, int core_rank) const {
  bool is_empty = false;
  auto address_bits = reinterpret_cast<std::uintptr_t>(array.data);
  for (int axis = 0; axis < array.shape.rank(); ++axis) {
    if (array.shape[axis] < 0) reject(name, array, "an extent cannot be negative");
    is_empty |= array.shape[axis] == 0;
    if (array.shape[axis] > 1) address_bits |= array.strides[axis];
  }
  if (is_empty) return;
  if (array.data == nullptr) reject(name, array, "its pointer is null");
  if (address_bits % size_of(real_type(array.type)) != 0)
    reject(name, array, "its entries are not aligned for their type");
  if (array.is_pointers && array.shape.rank() != core_rank + 1)
    reject(name, array, "an array of pointers needs exactly one batch axis");
}

int Signature::extent(int input, int from_end) const {
  const Shape& shape = call_.inputs[input].shape;
  const Long length = shape[shape.rank() - from_end];
  if (length > max_extent)
    reject(input, "a matrix may have at most " + std::to_string(max_extent) + " rows or columns");
  return int(length);
}

void Signature::declare(int input, Core core) {
  check_view(call_.operation->inputs[input], call_.inputs[input], core.rank());
  inputs_[input] = core;
  reads_[input] = true;
}

Core Signature::matrix(int input) {
  if (call_.inputs[input].shape.rank() < 2) reject(input, "needs at least 2 dimensions, (..., m, n)");
  declare(input, {extent(input, 2), extent(input, 1)});
  return inputs_[input];
}

Core Signature::square(int input) {
  if (call_.inputs[input].shape.rank() < 2)
    reject(input, "needs at least 2 dimensions, square matrices (..., n, n)");
  const Core core = matrix(input);
  if (core.rows != core.columns) reject(input, "needs square matrices, (..., n, n)");
  return core;
}

Core Signature::matrix_or_vector(int input, bool as_column) {
  const int rank = call_.inputs[input].shape.rank();
  if (rank == 0) reject(input, "needs at least 1 dimension");
  if (rank > 1) return matrix(input);
  const int length = extent(input, 1);
  declare(input, as_column ? Core{length, 1, true, false} : Core{1, length, false, true});
  return inputs_[input];
}

Core Signature::sides(int input, int n, bool left) {
  const Core core = matrix_or_vector(input, left);
  if ((left ? core.rows : core.columns) == n) return core;
  const std::string order = std::to_string(n), name = call_.operation->inputs[input];
  std::string need = "needs (" + order + ",) or " +
                     (left ? "(..., " + order + ", k)" : "(..., k, " + order + ")") + " to match " +
                     call_.operation->inputs[0] + " of shape " + to_string(call_.inputs[0].shape);
  if (left && core.rank() == 2 && core.columns == n)
    need += "; for a batch of vectors, pass " + name + "[..., None]";
  reject(input, need);
}

void Signature::indices(int input, int length) {
  const Array& array = call_.inputs[input];
  if (array.shape.rank() == 0 || array.shape[array.shape.rank() - 1] != length)
    reject(input, "needs (..., " + std::to_string(length) + ")");
  declare(input, Core::vector(length, kernel::Element::index));
}

void Signature::parameter(int input) {
  if (is_complex(call_.inputs[input].type))
    reject_type(call_.operation->inputs[input], call_.inputs[input].type, "needs real numbers");
  declare(input, Core::number(kernel::Element::real));
}

void Signature::broadcast_to(int input, Core core) {
  int axes = 0;
  const auto has = [&](bool wanted, int length) {
    if (!wanted || axes == call_.inputs[input].shape.rank()) return false;
    const int given = extent(input, ++axes);
    if (given != length && given != 1)
      reject(input, "needs to broadcast to matrices of " + to_string({core.rows, core.columns}));
    return true;
  };
  core.has_columns = has(core.has_columns, core.columns);
  core.has_rows = has(core.has_rows, core.rows);
  declare(input, core);
}

void Signature::promote() {
  bool is_wide = false, is_first = true;
  for (int input = 0; input < kernel::max_operands; ++input) {
    if (!call_.inputs[input].is_given) continue;
    const Type type = call_.inputs[input].type;
    const bool wants_integers = inputs_[input].element == kernel::Element::index;
    if (is_integer(type) != wants_integers)
      reject_type(call_.operation->inputs[input], type,
                  wants_integers ? "needs integers" : "needs a floating-point type");
    if (inputs_[input].element != kernel::Element::scalar) continue;
    is_complex_ |= is_complex(type);
    is_wide |= is_double(type);
    result_ = is_first || type == result_ ? type : Type::float32;
    is_first = false;
  }
  const auto of_width = [&](bool wide) {
    return is_complex_ ? (wide ? Type::complex128 : Type::complex64) : (wide ? Type::float64 : Type::float32);
  };
  if (is_complex_ || size_of(result_) != 2) result_ = of_width(is_wide);
  computed_ = of_width(is_wide || call_.has(flag::double_precision));
}

void Signature::broadcast() {
  int rank = 0;
  const auto batch_rank = [&](int input) {
    return reads_[input] ? call_.inputs[input].shape.rank() - inputs_[input].rank() : 0;
  };
  for (int input = 0; input < kernel::max_operands; ++input) rank = std::max(rank, batch_rank(input));
  for (int axis = 0; axis < rank; ++axis) batch_.push_back(1);
  for (int input = 0; input < kernel::max_operands; ++input)
    for (int axis = 0; axis < batch_rank(input); ++axis) {
      const Long extent = call_.inputs[input].shape[axis];
      auto& common = batch_[axis + rank - batch_rank(input)];
      if (common == 1) {
        common = extent;
      } else if (extent != 1 && extent != common) {
        const Shape& first = call_.inputs[0].shape;
        std::string need = "its batch dimensions do not broadcast with those of " +
                           std::string(call_.operation->inputs[0]) + ", of shape " + to_string(first);
        if (call_.inputs[input].shape == leading(first, 1) && inputs_[input].rank() == 2)
          need +=
              "; for a batch of vectors, pass " + std::string(call_.operation->inputs[input]) + "[..., None]";
        reject(input, need);
      }
    }

  Long bytes = 0;
  bool overflows = false;
  for (const Long extent : batch_) overflows |= __builtin_mul_overflow(batch_count_, extent, &batch_count_);
  for (int output = 0; output < output_count_; ++output)
    overflows |= __builtin_mul_overflow(batch_count_, Long{outputs_[output].rows} * outputs_[output].columns,
                                        &bytes) ||
                 __builtin_mul_overflow(bytes, 32, &bytes);
  if (overflows) reject(0, "the result for a batch of " + to_string(batch_) + " would not fit in any memory");
  for (int input = 0; input < kernel::max_operands; ++input)
    if (reads_[input] && Long{inputs_[input].rows} * inputs_[input].columns > max_entries)
      reject(input, "a matrix may have at most " + std::to_string(max_entries) + " entries");
}

void Signature::check_sizes() const {
  const Array& sizes = call_.sizes;
  if (!call_.operation->takes_sizes) reject("sizes", sizes, "this operation takes no sizes");
  if (!is_integer(sizes.type)) reject_type("sizes", sizes.type, "needs integers");
  check_view("sizes", sizes, 0);
  const int missing = batch_.rank() - sizes.shape.rank();
  bool fits = missing >= 0;
  for (int axis = 0; fits && axis < sizes.shape.rank(); ++axis)
    fits = sizes.shape[axis] == 1 || sizes.shape[axis] == batch_[missing + axis];
  if (!fits) reject("sizes", sizes, "needs one entry for each matrix, " + to_string(batch_));
}

Shape Signature::output_shape(int number) const {
  Shape shape = batch_;
  if (outputs_[number].has_rows) shape.push_back(outputs_[number].rows);
  if (outputs_[number].has_columns) shape.push_back(outputs_[number].columns);
  return shape;
}

void Signature::check_output(int number, const char* name) const {
  const Array& output = call_.outputs[number];
  if (name == nullptr) name = call_.operation->outputs[number];
  const Shape shape = output_shape(number);
  if (!output.is_given || !(output.shape == shape))
    reject(name, output, "needs the result's shape, " + to_string(shape));
  if (output.type != output_type(number))
    reject_type(name, output.type, std::string("needs the result's type, ") + name_of(output_type(number)));
  check_view(name, output, outputs_[number].rank());
  if (overlaps_itself(output)) reject(name, output, "its entries overlap each other in memory");
  for (int other = 0; other < number; ++other)
    if (output.data == call_.outputs[other].data && may_overlap(output, call_.outputs[other]))
      reject(name, output, std::string("it shares its memory with ") + call_.operation->outputs[other]);
}

}  // namespace manymat
