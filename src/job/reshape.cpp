#include "job/reshape.hpp"

#include <algorithm>
#include <span>

#include "manymat/program/copy.hpp"

namespace manymat {
namespace {

template <class F>
void each_cut_operand(Job& job, const Cut& cut, const F& f) {
  const auto apply = [&](Operand& operand) {
    f(operand, cut.along_rows ? operand.rows : operand.columns,
      cut.along_rows ? operand.row_stride : operand.column_stride);
  };
  for (const int input : cut.inputs) apply(job.work.inputs[input]);
  apply(job.work.outputs[0]);
}

// `count` pieces of this length, from `start` on.
Job pieces_of(Job job, const Cut& cut, int start, int length, int count) {
  kernel::Batch& batch = job.work.batch;
  // One axis is faster to index than two, so the pieces take the place of a batch of one.
  bool replaces_axis = batch.count() == 1;
  each_operand(job.work, [&](const Operand& operand) { replaces_axis &= operand.pointer_axes == 0; });
  const int axis = replaces_axis ? batch.rank - 1 : batch.rank;
  if (count > 1) {
    batch.shape[axis] = count;
    batch.rank = axis + 1;
    each_operand(job.work, [&](Operand& operand) { operand.batch_strides[axis] = 0; });
  }
  job.work.dims.*cut.length = length;
  each_cut_operand(job, cut, [&](Operand& operand, int& extent, Long stride) {
    if (operand.data == nullptr) return;
    if (operand.pointer_axes != 0)
      operand.offset += start * stride;
    else
      operand.data += start * stride;
    if (count > 1) operand.batch_strides[axis] = length * stride;
    extent = length;
  });
  return job;
}

void submit_cut(Backend& backend, const Job& job, std::span<const Cut> cuts, int length) {
  if (cuts.empty()) return backend.submit(job);
  const Cut& cut = cuts.front();
  const int total = job.work.dims.*cut.length;
  if (total <= length) return submit_cut(backend, job, cuts.subspan(1), length);
  submit_cut(backend, pieces_of(job, cut, 0, length, total / length), cuts.subspan(1), length);
  if (const int rest = total % length; rest != 0) {
    Job last = pieces_of(job, cut, total - rest, rest, 1);
    if (cut.pads) last.work.dims.*cut.length = length;
    submit_cut(backend, last, cuts.subspan(1), length);
  }
}

}  // namespace

kernel::Batch distinct_entries(const kernel::Batch& batch, std::initializer_list<const Operand*> operands) {
  kernel::Batch distinct = batch;
  for (int axis = 0; axis < batch.rank; ++axis)
    if (std::ranges::all_of(operands,
                            [&](const Operand* operand) { return operand->batch_strides[axis] == 0; }))
      distinct.shape[axis] = 1;
  return distinct;
}

Operand temporary(Backend& backend, const kernel::Batch& batch, int rows, int columns, Type type) {
  Operand operand{.row_stride = Long{columns} * size_of(type),
                  .column_stride = size_of(type),
                  .rows = rows,
                  .columns = columns,
                  .type = type};
  Long bytes = rows * operand.row_stride;
  for (int axis = batch.rank - 1; axis >= 0; --axis) {
    operand.batch_strides[axis] = batch.shape[axis] > 1 ? bytes : 0;
    bytes *= batch.shape[axis];
  }
  operand.data = backend.take_workspace(bytes);
  return operand;
}

void submit_in_pieces(Backend& backend, Job job, std::initializer_list<Cut> cuts) {
  const int length = backend.piece_length(job);
  kernel::Work& work = job.work;
  // A job with no columns still reports on its matrix.
  for (const Cut& cut : cuts) work.dims.*cut.length = std::max(work.dims.*cut.length, 1);
  if (work.status.data != nullptr && !work.shares_status &&
      std::ranges::any_of(cuts, [&](const Cut& cut) { return work.dims.*cut.length > length; })) {
    work.shares_status = true;
    Long span = sizeof(int);
    for (int axis = 0; axis < work.batch.rank; ++axis)
      span += (work.batch.shape[axis] - 1) * work.status.batch_strides[axis];
    backend.zero(work.status.data, span);
  }
  submit_cut(backend, job, cuts, length);
}

void each_part(Backend& backend, const Job& job, Long most, const std::function<void(const Job&)>& f) {
  const kernel::Batch& whole = job.work.batch;
  // Parts of about one size, so that the last does not go by another route.
  kernel::Batch steps = whole, parts = whole;
  for (int axis = whole.rank - 1; axis >= 0; --axis) {
    parts.shape[axis] = (whole.shape[axis] + most - 1) / most;
    steps.shape[axis] = (whole.shape[axis] + parts.shape[axis] - 1) / parts.shape[axis];
    most /= steps.shape[axis];
  }
  backend.take_turns(parts.count(), [&](Long number) {
    Job part = job;
    for (int axis = whole.rank - 1; axis >= 0; number /= parts.shape[axis--]) {
      const Long start = number % parts.shape[axis] * steps.shape[axis];
      part.work.batch.shape[axis] = std::min(steps.shape[axis], whole.shape[axis] - start);
      each_operand(part.work, [&](Operand& operand) {
        if (operand.data != nullptr) operand.data += start * operand.batch_strides[axis];
      });
    }
    f(part);
  });
}

void submit_copy(Backend& backend, const kernel::Batch& batch, Operand from, Operand to) {
  if (to.rows == 0 || to.columns == 0) return;
  // Loads and stores move a float's bits unchanged.
  if (to.type == Type::int32) from.type = to.type = Type::float32;
  Job job{.program = &program_info<kernel::program::Copy>,
          .type = size_of(to.type) == 2 ? Type::float32 : to.type};
  job.work.batch = batch;
  job.work.dims = {to.rows, to.columns};
  job.work.inputs[0] = from;
  job.work.outputs[0] = to;
  submit_in_pieces(backend, job, {{&Dims::m, true, {0}}, {&Dims::n, false, {0}}});
}

}  // namespace manymat
