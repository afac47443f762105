#include "core/dispatch.hpp"

#include <algorithm>
#include <span>

#include "core/overlap.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "job/reshape.hpp"
#include "support/log.hpp"

namespace manymat {
namespace {

using kernel::max_operands;

// Jobs may add two axes by cutting matrices into pieces.
constexpr int max_call_rank = kernel::max_batch_rank - 2;

// Stands in where nothing is read or written, since an operand with no data is absent.
alignas(Workspace::alignment) char nowhere;

// The batch of a call with its axes merged as far as every array allows. What a kernel cannot take of them
// is looped over here.
class Batches {
 public:
  Batches(const Signature& signature, kernel::Work& work) : shape_(signature.batch()), work_(work) {}

  void add(Operand& operand, const Array& array, const Core& core) {
    const int rank = array.shape.rank() - core.rank();
    const bool is_empty = core.rows == 0 || core.columns == 0;
    operand.data = is_empty || array.data == nullptr ? &nowhere : array.data;
    operand.rows = core.rows;
    operand.columns = core.columns;
    operand.type = array.type;
    operand.conjugate = array.conjugate && is_complex(array.type);
    operand.negate = array.negate;
    operand.pointer_axes = array.is_pointers && !is_empty ? 1 : 0;
    const auto stride = [&](int axis) { return array.shape[axis] == 1 ? 0 : array.strides[axis]; };
    operand.row_stride = core.has_rows ? stride(rank) : 0;
    operand.column_stride = core.has_columns ? stride(array.shape.rank() - 1) : 0;
    Member& member = members_[count_++];
    member.operand = &operand;
    for (int axis = rank - shape_.rank(); axis < rank; ++axis)
      member.strides.push_back(axis < 0 || is_empty ? 0 : stride(axis));
  }

  void merge_axes() {
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      if (shape_[axis] == 1) continue;
      bool continues = rank_ > 0;
      for (const Member& member : members())
        continues = continues && member.strides[rank_ - 1] == member.strides[axis] * shape_[axis];
      const Long extent = continues ? shape_[--rank_] * shape_[axis] : shape_[axis];
      shape_[rank_] = extent;
      for (Member& member : members()) member.strides[rank_] = member.strides[axis];
      ++rank_;
    }
    const int outer = std::max(rank_ - max_call_rank, 0);
    work_.batch.rank = std::max(rank_ - outer, 1);
    for (int axis = outer; axis < rank_; ++axis) {
      work_.batch.shape[axis - outer] = shape_[axis];
      for (Member& member : members()) member.operand->batch_strides[axis - outer] = member.strides[axis];
    }
    for (Member& member : members()) member.operand->pointer_axes *= work_.batch.rank;
  }

  // Calls f with the work's operands moved to each part of the batch.
  template <class F>
  void each_part(const F& f, int axis = 0) {
    if (axis >= rank_ - max_call_rank) return f();
    for (Long index = 0; index < shape_[axis]; ++index) {
      each_part(f, axis + 1);
      for (Member& member : members()) member.operand->data += member.strides[axis];
    }
    for (Member& member : members()) member.operand->data -= shape_[axis] * member.strides[axis];
  }

 private:
  struct Member {
    Operand* operand;
    Shape strides;
  };
  std::span<Member> members() { return {members_, std::size_t(count_)}; }

  Shape shape_;
  int rank_ = 0;
  kernel::Work& work_;
  Member members_[2 * max_operands + 2];
  int count_ = 0;
};

Array packed_array(char* data, const Shape& shape, Type type) {
  Array array;
  array.is_given = true;
  array.data = data;
  array.type = type;
  array.shape = shape;
  array.strides = packed_strides(shape, size_of(type));
  return array;
}

// Runs the distinct entries of the batch, and copies their results along the other axes.
void run_once_each(const Call& call, const Job& whole, Backend& backend) {
  Job job = whole;
  const kernel::Work& work = whole.work;
  kernel::Batch done = work.batch;
  if (call.operation->factorises &&
      std::min(work.inputs[0].rows, work.inputs[0].columns) >= least_order_factorised_once)
    done = distinct_entries(work.batch, {&work.inputs[0], &work.inputs[1], &work.inputs[2], &work.sizes});
  job.work.batch = done;
  call.operation->run(call, job, backend);

  for (int axis = 0; axis < done.rank; ++axis) {
    if (done.shape[axis] == work.batch.shape[axis]) continue;
    done.shape[axis] = work.batch.shape[axis] - 1;
    for (const Operand* result : {&work.outputs[0], &work.outputs[1], &work.outputs[2], &work.status}) {
      if (result->data == nullptr) continue;
      Operand first = *result, rest = *result;
      first.batch_strides[axis] = 0;
      rest.data += rest.batch_strides[axis];
      submit_copy(backend, done, first, rest);
    }
    ++done.shape[axis];
  }
}

bool needs_a_copy(const Call& call, const Signature& signature, int output) {
  const Array& array = call.outputs[output];
  for (int input = 0; input < max_operands; ++input) {
    const bool is_in_place =
        output == 0 && input == call.operation->in_place && coincide(array, call.inputs[input]);
    if (signature.reads(input) && may_overlap(array, call.inputs[input]) && !is_in_place) return true;
  }
  return may_overlap(array, call.sizes);
}

void run(const Call& call, const Signature& signature, Backend& backend) {
  Job job{.type = signature.computed_type()};
  job.work.raised = call.raised;
  Batches batches(signature, job.work);
  for (int input = 0; input < max_operands; ++input)
    if (signature.reads(input))
      batches.add(job.work.inputs[input], call.inputs[input], signature.input(input));
  if (call.sizes.is_given) batches.add(job.work.sizes, call.sizes, Core::number(kernel::Element::index));
  if (call.status != nullptr)
    batches.add(job.work.status, packed_array(call.status, signature.batch(), Type::int32),
                Core::number(kernel::Element::index));

  // A result that overlaps an input is made in the workspace, and copied when every input has been read.
  char* detours[max_operands] = {};
  const auto packed = [&](int output, char* data) {
    return packed_array(data, signature.output_shape(output), signature.output_type(output));
  };
  for (int output = 0; output < signature.output_count(); ++output) {
    const Core& core = signature.output(output);
    if (call.outputs[output].is_given && !needs_a_copy(call, signature, output)) {
      batches.add(job.work.outputs[output], call.outputs[output], core);
      continue;
    }
    if (call.outputs[output].is_given)
      detours[output] = backend.take_workspace(signature.batch_count() * core.rows * core.columns *
                                               size_of(signature.output_type(output)));
    batches.add(job.work.outputs[output], packed(output, detours[output]), core);
  }
  batches.merge_axes();
  // A lone small matrix would notice the copy of the job.
  if (signature.batch_count() == 1)
    call.operation->run(call, job, backend);
  else
    batches.each_part([&] { run_once_each(call, job, backend); });

  for (int output = 0; output < signature.output_count(); ++output) {
    if (detours[output] == nullptr) continue;
    kernel::Work copy;
    Batches copies(signature, copy);
    copies.add(copy.inputs[0], packed(output, detours[output]), signature.output(output));
    copies.add(copy.outputs[0], call.outputs[output], signature.output(output));
    copies.merge_axes();
    copies.each_part([&] { submit_copy(backend, copy.batch, copy.inputs[0], copy.outputs[0]); });
  }
}

// A batch of empty matrices takes no memory, so it can be too long to walk through.
bool writes_nothing(const Call& call, const Signature& signature) {
  for (int output = 0; output < signature.output_count(); ++output)
    if (signature.output(output).rows != 0 && signature.output(output).columns != 0) return false;
  return call.status == nullptr && call.raised == nullptr;
}

void run_on(const Target& target, const Call& call, const Signature& signature, Workspace& workspace,
            Plan* plan) {
  if (target.device == cpu_device) {
    cpu::Backend backend(workspace, plan);
    run(call, signature, backend);
  } else {
    cuda::Backend backend(target.device, target.stream, target.arch, workspace, plan);
    run(call, signature, backend);
  }
}

}  // namespace

void dispatch(const Call& call, const Signature& signature, const Target& target, Workspace& workspace,
              Plan* plan) {
  if (signature.batch_count() == 0) return;
  if (plan != nullptr) return run_on(target, call, signature, workspace, plan);
  if (writes_nothing(call, signature)) return;
  if (logging()) {
    Plan logged;
    run_on(target, call, signature, workspace, &logged);
    log(std::string(call.operation->name) + " " + to_string(call.inputs[0].shape) + " on " +
        (target.device == cpu_device ? "cpu" : "cuda:" + std::to_string(target.device)) + ": " +
        logged.kernels() + "; workspace " + std::to_string(logged.workspace_bytes) + " bytes");
  }
  const ProfilerRange range(call.operation->name);
  run_on(target, call, signature, workspace, nullptr);
}

}  // namespace manymat
