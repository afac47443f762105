#include "cuda/vendor.hpp"

#include "cuda/blas.hpp"
#include "job/reshape.hpp"

namespace manymat::cuda {
namespace {

void move_addend_to_result(const Job& job, manymat::Backend& backend) {
  const Operand &addend = job.work.inputs[2], &result = job.work.outputs[0];
  const bool is_in_place = addend.data == result.data && !addend.negate && !addend.conjugate;
  if (addend.data != nullptr && !is_in_place) submit_copy(backend, job.work.batch, addend, result);
}

}  // namespace

bool vendor_can_run(const Job& job, int device) { return blas_can_multiply(job, device); }

void run_by_vendor(const Job& job, manymat::Backend& backend, int device, Stream stream) {
  move_addend_to_result(job, backend);
  blas_multiply(job, device, stream);
}

std::string plan_by_vendor(const Job& job, manymat::Backend& backend, int /*device*/) {
  move_addend_to_result(job, backend);
  return "cuBLAS";
}

}  // namespace manymat::cuda
