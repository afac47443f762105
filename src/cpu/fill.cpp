#include "cpu/fill.hpp"

#include <cstring>

#include "job/reshape.hpp"
#include "manymat/kernel/convert.hpp"

namespace manymat::cpu {

void fill_outside(const Operand& output, char* matrix, kernel::Extent kept, Filling filling) {
  if (!has_packed_rows(output) && has_packed_rows(transposed(output)))
    return fill_outside(transposed(output), matrix, {kept.columns, kept.rows}, filling);
  const bool is_clearable =
      filling == Filling::zero && has_packed_rows(output) && !output.conjugate && !output.negate;
  int rows = output.rows;
  if (is_clearable && is_packed(output) && kept.rows < rows) {
    const Long row_bytes = Long{output.columns} * size_of(output.type);
    std::memset(matrix + kept.rows * row_bytes, 0, (rows - kept.rows) * row_bytes);
    rows = kept.rows;
  }
  with_scalar(output.type, [&]<class T>(T) {
    const T value = filling == Filling::nan ? kernel::all_nan<T>() : T(0);
    for (int r = 0; r < rows; ++r) {
      char* const row = matrix + r * output.row_stride;
      const int from = r < kept.rows ? kept.columns : 0;
      if (is_clearable)
        std::memset(row + from * output.column_stride, 0, Long{output.columns - from} * size_of(output.type));
      else
        for (int c = from; c < output.columns; ++c)
          kernel::write_entry(output, row + c * output.column_stride, value);
    }
  });
}

}  // namespace manymat::cpu
