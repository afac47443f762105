// The backward pass of cholesky, for the gradient rules in Python.
#include "manymat/program/cholesky_gradient.hpp"
#include "ops/common.hpp"

namespace manymat::ops {
namespace {

void check(const Call& /*call*/, Signature& signature) {
  const Core factor = signature.square(0);
  if (signature.square(1).rows != factor.rows) signature.reject(1, "needs matrices as large as the factor's");
  signature.result(factor);
}

void run(const Call& /*call*/, Job& job, Backend& backend) {
  submit<program::CholeskyGradient>(backend, job, job.work.inputs[0].rows);
}

const Operation operation{
    "cholesky_gradient", {"factor", "gradient"}, {"gradient"}, check, run, kernel::none, true};
const Registration registration(operation);

}  // namespace
}  // namespace manymat::ops
