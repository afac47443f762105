#include "cuda/vendor.hpp"

#include "cuda/blas.hpp"
#include "cuda/solver/solver.hpp"
#include "job/reshape.hpp"
#include "manymat/program/lstsq.hpp"
#include "tuning/problem.hpp"

namespace manymat::cuda {
namespace {

void move_addend_to_result(const Job& job, manymat::Backend& backend) {
  const Operand &addend = job.work.inputs[2], &result = job.work.outputs[0];
  const bool is_in_place = addend.data == result.data && !addend.negate && !addend.conjugate;
  if (addend.data != nullptr && !is_in_place) submit_copy(backend, job.work.batch, addend, result);
}

bool is_least_squares(const Job& job) { return job.program == &program_info<kernel::program::Lstsq>; }

bool can_give_head_start(const Job& job) {
  constexpr double most_bytes = 1 << 28;
  const auto [m, n, k] = job.work.dims;
  const Long count = job.work.batch.count();
  return job.work.head_start.data == nullptr &&
         (count <= 2 || double(count) * n * (Long{n} + k) * size_of(job.type) <= most_bytes);
}

// Calls solve(job). For least squares that only factorises, and our own kernel finishes.
template <class Solve>
void with_solver(Job job, manymat::Backend& backend, const Solve& solve) {
  const auto [m, n, k] = job.work.dims;
  if (is_least_squares(job)) job.work.head_start = temporary(backend, job.work.batch, n, n + k, job.type);
  solve(job);
  if (is_least_squares(job)) backend.submit(job);
}

}  // namespace

bool vendor_can_run(const Job& job, int device) {
  if (is_product(job.program->traits)) return blas_can_multiply(job, device);
  return (!is_least_squares(job) || can_give_head_start(job)) && solver::can_run(job, device);
}

void run_by_vendor(const Job& job, manymat::Backend& backend, int device, Stream stream) {
  if (!is_product(job.program->traits))
    return with_solver(job, backend, [&](const Job& part) { solver::run(part, backend, device, stream); });
  move_addend_to_result(job, backend);
  blas_multiply(job, device, stream);
}

std::string plan_by_vendor(const Job& job, manymat::Backend& backend, int device) {
  if (is_product(job.program->traits)) {
    move_addend_to_result(job, backend);
    return "cuBLAS";
  }
  std::string libraries;
  with_solver(job, backend, [&](const Job& part) { libraries = solver::plan(part, backend, device); });
  return libraries;
}

std::optional<KernelSource> source_for_vendor(const Job& job, const DeviceInfo& device) {
  if (is_product(job.program->traits)) return {};
  return solver::kernel_source(job, device);
}

}  // namespace manymat::cuda
