#include "manymat/program/matrix_exp.hpp"
#include "ops/common.hpp"

namespace manymat {
namespace ops {
namespace {

void run(const Call& /*call*/, Job& job, Backend& backend) {
  submit<program::MatrixExp>(backend, job, std::max(job.work.inputs[0].rows, 1));
}

const Operation operation{"matrix_exp", {"a"}, {"exponential"}, square_to_square, run, 0};
const Registration registration(operation);

}  // namespace
}  // namespace ops

void matrix_exp(const Context& context, const ConstView& a, const View& exponential,
                const PlainOptions& options) {
  invoke(context, ops::operation, {&a.array()}, {&exponential.array()}, options);
}

}  // namespace manymat
