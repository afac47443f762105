#include "cuda/vendor.hpp"

#include "cuda/blas.hpp"
#include "cuda/solver/schedule.hpp"
#include "cuda/solver/solver.hpp"
#include "job/reshape.hpp"
#include "tuning/problem.hpp"

namespace manymat::cuda {
namespace {

void move_addend_to_result(const Job& job, manymat::Backend& backend) {
  const Operand &addend = job.work.inputs[2], &result = job.work.outputs[0];
  const bool is_in_place = addend.data == result.data && !addend.negate && !addend.conjugate;
  if (addend.data != nullptr && !is_in_place) submit_copy(backend, job.work.batch, addend, result);
}

}  // namespace

bool vendor_can_run(const Job& job, int device) {
  return tuning::is_product(job.program->traits) ? blas_can_multiply(job, device)
                                                 : solver::can_run(job, device);
}

void run_by_vendor(const Job& job, manymat::Backend& backend, int device, Stream stream) {
  if (!tuning::is_product(job.program->traits)) return solver::run(job, backend, device, stream);
  move_addend_to_result(job, backend);
  blas_multiply(job, device, stream);
}

std::string plan_by_vendor(const Job& job, manymat::Backend& backend, int device) {
  if (tuning::is_product(job.program->traits)) {
    move_addend_to_result(job, backend);
    return "cuBLAS";
  }
  const solver::Recipe recipe = solver::schedule(job, backend, device).procedure.recipe;
  if (recipe.factorisation == solver::Factorisation::none) return "cuBLAS";
  return recipe.sides == solver::Sides::none ? "cuSOLVER" : "cuSOLVER and cuBLAS";
}

std::optional<KernelSource> source_for_vendor(const Job& job) {
  if (tuning::is_product(job.program->traits)) return {};
  return solver::kernel_source(job.type);
}

}  // namespace manymat::cuda
