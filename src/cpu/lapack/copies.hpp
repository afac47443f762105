// Moves one matrix between the caller's memory and a row-major buffer, and looks it over.
#pragma once

#include <algorithm>
#include <climits>

#include "cpu/lapack/routines.hpp"
#include "manymat/kernel/convert.hpp"

namespace manymat::cpu::lapack {

using kernel::Matrix;
using kernel::Part;

constexpr Part mirrored(Part part) {
  return part == Part::full ? part : part == Part::lower ? Part::upper : Part::lower;
}

// The columns that a part has in rows [top, bottom).
inline kernel::Range columns_of(Part part, int top, int bottom, int columns) {
  return {part == Part::upper ? top : 0, part == Part::lower ? std::min(bottom, columns) : columns};
}

// The leading dimension, or 0 if the rows are not packed and in ascending order.
template <class T>
int leading_dimension(const Operand& operand) {
  constexpr Long size = sizeof(T);
  if (operand.type != type_for<T> || operand.negate || !has_packed_rows(operand)) return 0;
  const Long pitch = operand.rows == 1 ? operand.columns : operand.row_stride / size;
  return operand.row_stride % size == 0 && pitch >= operand.columns && pitch <= INT_MAX ? int(pitch) : 0;
}

// Outside the part, the buffer may then hold anything.
template <class T>
void copy_in(const Operand& input, char* matrix, Part part, Matrix<T> to);

template <class T>
void copy_out(Matrix<T> from, const Operand& output, char* matrix);

template <class T>
bool all_finite(Matrix<T> a, Part part = Part::full);

}  // namespace manymat::cpu::lapack
