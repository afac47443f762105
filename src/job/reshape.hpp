// Ways to view and cut up the operands of a job without touching their data.
#pragma once

#include <initializer_list>

#include "job/job.hpp"

namespace manymat {

inline Operand transposed(Operand operand) {
  std::swap(operand.rows, operand.columns);
  std::swap(operand.row_stride, operand.column_stride);
  return operand;
}

inline Operand adjoint(Operand operand) {
  operand.conjugate = is_complex(operand.type) && !operand.conjugate;
  return transposed(operand);
}

template <class F>
void each_operand(kernel::Work& work, const F& f) {
  for (Operand& operand : work.inputs) f(operand);
  for (Operand& operand : work.outputs) f(operand);
  for (Operand* operand : {&work.sizes, &work.status, &work.factor_status, &work.head_start}) f(*operand);
}

// The batch without the axes along which all of these operands are broadcast.
kernel::Batch distinct_entries(const kernel::Batch& batch, std::initializer_list<const Operand*> operands);

// Packed matrices in the workspace, broadcast along the axes where `batch` has one entry.
Operand temporary(Backend& backend, const kernel::Batch& batch, int rows, int columns, Type type);

// The rows or the columns of some operands, along which a job's results are independent.
struct Cut {
  int Dims::*length;
  bool along_rows;
  std::initializer_list<int> inputs;  // output 0 is always cut
  bool pads = false;  // a short last piece to the others' length, so that one kernel serves all
};

// Submits the job, with long cuts turned into batch axes so that one wide matrix still fills the machine.
// A status that the job already shares is left as it is.
void submit_in_pieces(Backend& backend, Job job, std::initializer_list<Cut> cuts);

// Calls f with the job cut down to parts of its batch, of at most so many entries, which share one workspace.
void each_part(Backend& backend, const Job& job, Long most, const std::function<void(const Job&)>& f);

// Converts if the types differ.
void submit_copy(Backend& backend, const kernel::Batch& batch, Operand from, Operand to);

}  // namespace manymat
