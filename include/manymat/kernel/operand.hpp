// Where a batch of matrices lies in the caller's memory.
#pragma once

#include "manymat/kernel/program.hpp"
#include "manymat/kernel/type.hpp"

namespace manymat::kernel {

inline constexpr int max_batch_rank = 6;

// The last axis is the fastest.
struct Batch {
  int rank = 1;
  Long shape[max_batch_rank] = {1};

  MANYMAT_ANYWHERE Long count() const {
    Long product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= shape[axis];
    return product;
  }
};

// Strides are in bytes. An operand with no data is absent.
struct Operand {
  char* data = nullptr;
  Long batch_strides[max_batch_rank] = {};
  Long row_stride = 0, column_stride = 0;
  int rows = 0, columns = 0;
  Type type = Type::float32;
  bool conjugate = false, negate = false;
  // If not zero, this many batch axes lead to a pointer, and `offset` and the other axes go on from there.
  unsigned char pointer_axes = 0;
  Long offset = 0;
};

// One run of a program over a batch.
struct Work {
  Batch batch;
  Dims dims;
  Options options;
  Operand inputs[max_operands], outputs[max_operands];
  Operand sizes, status;
  Operand factor_status;       // of the factorisation that made input 0, if this call did
  Operand head_start;          // for lstsq, the top of R for [A B], if a vendor made it
  bool shares_status = false;  // several batch entries report to one status, which starts as zero
  int* raised = nullptr;       // if given, set to 1 by a failure that should raise
  // Matrices of other sizes are left to other runs. The run with no upper limit also takes sizes that are out
  // of range, and writes the others' padding.
  int least_size = 0, most_size = no_index;

  MANYMAT_ANYWHERE bool takes_size(int size) const {
    return size < 0 ? most_size == no_index : least_size <= size && size <= most_size;
  }
};

MANYMAT_OUT_OF_LINE char* locate_anywhere(const Operand& operand, const Batch& batch, Long index) {
  Long to_pointer = 0, beyond = operand.offset;
  MANYMAT_UNROLL_BY(1)
  for (int axis = batch.rank - 1; axis >= 0; --axis) {
    const Long outer = axis == 0 ? 0 : index / batch.shape[axis];
    const Long step = (index - outer * batch.shape[axis]) * operand.batch_strides[axis];
    if (axis < operand.pointer_axes)
      to_pointer += step;
    else
      beyond += step;
    index = outer;
  }
  return (operand.pointer_axes != 0 ? *reinterpret_cast<char**>(operand.data + to_pointer) : operand.data) +
         beyond;
}

// Whether matrix i is simply at data + i·stride.
MANYMAT_ANYWHERE bool is_evenly_spaced(const Operand& operand, const Batch& batch) {
  return batch.rank == 1 && operand.pointer_axes == 0;
}

MANYMAT_INLINE char* locate(const Operand& operand, const Batch& batch, Long index) {
  return is_evenly_spaced(operand, batch) ? operand.data + index * operand.batch_strides[0]
                                          : locate_anywhere(operand, batch, index);
}

// The matrix's entry of `sizes=`: no_index if there is none, and -1 if it is out of range.
MANYMAT_INLINE int size_at(const Work& work, Long index) {
  if (work.sizes.data == nullptr) return no_index;
  const char* entry = locate(work.sizes, work.batch, index);
  const Long size = work.sizes.type == Type::int32 ? *reinterpret_cast<const int*>(entry)
                                                   : *reinterpret_cast<const Long*>(entry);
  return size < 0 || size > work.inputs[0].rows ? -1 : int(size);
}

// The part of an input that is read.
struct Extent {
  int rows, columns;
};

MANYMAT_INLINE Extent extent_read(const Operand& input, const Slot& slot, int size) {
  if (size < 0) return {0, 0};
  return {slot.sized_rows() ? smaller(size, input.rows) : input.rows,
          slot.sized_columns() ? smaller(size, input.columns) : input.columns};
}

// The failure that is settled before the program runs, or 0. It overrules what the program finds.
MANYMAT_INLINE int prior_failure(const Work& work, Long index, int size) {
  if (size < 0) return out_of_domain;
  if (work.factor_status.data == nullptr) return 0;
  return larger(0, *reinterpret_cast<const int*>(locate(work.factor_status, work.batch, index)));
}

MANYMAT_INLINE void report(const Work& work, Long index, int status, bool fatal) {
  if (fatal && status != not_finite && work.raised != nullptr) *static_cast<volatile int*>(work.raised) = 1;
  if (work.status.data == nullptr) return;
  auto* const entry = reinterpret_cast<unsigned*>(locate(work.status, work.batch, index));
  if (!work.shares_status) {
    *entry = unsigned(status);
  } else if (status != 0) {
    // Entries that share a status share the matrix, so they differ only by a -1, which is the greatest.
#if defined(__CUDACC__) || defined(MANYMAT_EMULATOR)
    atomicMax(entry, unsigned(status));
#else
    unsigned seen = 0;
    while (seen < unsigned(status) && !__atomic_compare_exchange_n(entry, &seen, unsigned(status), true,
                                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }
}

}  // namespace manymat::kernel
