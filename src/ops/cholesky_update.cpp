#include "manymat/program/cholesky_update.hpp"
#include "ops/common.hpp"

namespace manymat {
namespace ops {
namespace {

void check(const Call& /*call*/, Signature& signature) {
  const Core factor = signature.square(0);
  signature.sides(1, factor.rows);
  signature.result(factor);
}

void run(const Call& call, Job& job, Backend& backend) {
  Operand& v = job.work.inputs[1];
  // The transpose of Uᴴ U ± V Vᴴ is Uᵀ (Uᵀ)ᴴ ± V̄ V̄ᴴ.
  if (call.has(flag::upper)) {
    for (Operand* operand : {&job.work.inputs[0], &job.work.outputs[0]}) *operand = transposed(*operand);
    v = transposed(adjoint(v));
  }
  job.work.options.flag = call.has(flag::downdate);
  submit<program::CholeskyUpdate>(backend, job, std::max(v.columns, 1));
}

const Operation operation{"cholesky_update", {"factor", "v"}, {"updated"}, check, run, 0};
const Registration registration(operation);

}  // namespace
}  // namespace ops

void cholesky_update(const Context& context, const ConstView& factor, const ConstView& v, const View& updated,
                     const UpdateOptions& options) {
  invoke(context, ops::operation, {&factor.array(), &v.array()}, {&updated.array()}, options,
         flag_if(options.upper, flag::upper) | flag_if(options.downdate, flag::downdate));
}

}  // namespace manymat
