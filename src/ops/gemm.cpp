#include "ops/product.hpp"

namespace manymat {
namespace ops {
namespace {

void check(const Call& call, Signature& signature) {
  const Core a = signature.matrix_or_vector(0, false), b = signature.matrix_or_vector(1, true);
  if (a.columns != b.rows)
    signature.reject(1, "needs " + std::to_string(a.columns) + (b.rank() == 1 ? " entries" : " rows") +
                            " to match a of shape " + to_string(call.inputs[0].shape));
  const Core product{a.rows, b.columns, a.has_rows, b.has_columns};
  signature.result(product);
  if (call.alpha.imag() != 0 || call.beta.imag() != 0) signature.require_complex();
  if (call.inputs[2].is_given)
    signature.broadcast_to(2, product);
  else if (call.beta != 0.0)
    signature.reject(2, "is needed when beta is not zero");
}

void run(const Call& call, Job& job, Backend& backend) {
  kernel::Work& work = job.work;
  const bool adds = call.beta != 0.0;
  if (!adds) work.inputs[2] = {};
  work.options = {adds, {call.alpha.real(), call.alpha.imag()}, {call.beta.real(), call.beta.imag()}};
  submit_product(backend, job);
}

const Operation general{"gemm", {"a", "b", "c"}, {"result"}, check, run, 2, false, false};
const Operation plain{"matmul", {"a", "b"}, {"product"}, check, run, kernel::none, false, false};
const Registration registrations[] = {Registration(general), Registration(plain)};

}  // namespace
}  // namespace ops

void gemm(const Context& context, const ConstView& a, const ConstView& b, const ConstView& c,
          const View& result, const GemmOptions& options) {
  Call call;
  call.operation = &ops::general;
  call.flags = precision_flag(options.precision);
  call.alpha = options.alpha;
  call.beta = options.beta;
  invoke(context, call, {&a.array(), &b.array(), &c.array()}, {&result.array()});
}

void matmul(const Context& context, const ConstView& a, const ConstView& b, const View& product,
            Precision precision) {
  invoke(context, ops::plain, {&a.array(), &b.array()}, {&product.array()}, PlainOptions{precision});
}

}  // namespace manymat
