#include "manymat/program/hermitian_function.hpp"
#include "manymat/program/eigh.hpp"
#include "manymat/program/weigh_vectors.hpp"
#include "ops/composed.hpp"

namespace manymat {
namespace ops {
namespace {

using kernel::Function;

// Decomposes each distinct matrix once. A failure there leaves NaN, which the later steps pass on.
void compose(const Job& job, Backend& backend) {
  const kernel::Work& work = job.work;
  const int n = work.inputs[0].rows;
  Job distinct = job;
  distinct.work.batch = distinct_entries(work.batch, {&work.inputs[0]});
  const Steps once(backend, distinct), steps(backend, job);
  const Operand values = once.matrix(1, n, Element::real), vectors = once.matrix(n, n);
  const bool spreads = work.status.data != nullptr && distinct.work.batch.count() < work.batch.count();
  Job decomposition = once.job({work.inputs[0]}, {values, vectors});
  decomposition.work.status = spreads ? once.matrix(1, 1, Element::index) : work.status;
  decomposition.work.raised = work.raised;
  submit<program::Eigh>(backend, decomposition, n);
  if (spreads) submit_copy(backend, work.batch, decomposition.work.status, work.status);

  const Operand weighed = steps.matrix(n, n), exponents = steps.matrix(1, 1, Element::real);
  Job weighing = steps.job({vectors, work.inputs[1], values}, {weighed, exponents});
  weighing.program = &program_info<program::WeighVectors>;
  weighing.work.dims = {n, n};
  weighing.work.options = work.options;
  weighing.work.status = work.status;
  weighing.work.shares_status = true;
  weighing.work.raised = work.raised;
  submit_in_pieces(backend, weighing, {{&Dims::m, true, {0}, true}});

  const Operand product = steps.matrix(n, n);
  steps.multiply(weighed, adjoint(vectors), product);
  steps.take_hermitian_part(product, work.outputs[0], exponents);
}

// powmh finds rtol in alpha, and in beta the power that all matrices share.
template <Function Which>
void run(const Call& call, Job& job, Backend& backend) {
  kernel::Work& work = job.work;
  const int n = work.inputs[0].rows;
  work.options = Which == Function::power
                     ? function_options(Which, call.beta.real(), call.inputs[1].is_given, call.alpha.real())
                     : function_options(Which, 1, false, -1);
  const bool is_shared = n >= least_order_factorised_once &&
                         distinct_entries(work.batch, {&work.inputs[0]}).count() < work.batch.count();
  if (is_shared || outgrows_fusion<program::Eigh>(backend, job))
    each_bounded_part(backend, job, Long{n} * n, [&](const Job& part) { compose(part, backend); });
  else
    submit<program::HermitianFunction>(backend, job, std::max(n, 1));
}

void check_power(const Call& call, Signature& signature) {
  square_to_square(call, signature);
  if (call.inputs[1].is_given) signature.parameter(1);
}

const Operation root{"sqrtmh", {"a"}, {"root"}, square_to_square, run<Function::root>, 0};
const Operation logarithm{"logmh", {"a"}, {"logarithm"}, square_to_square, run<Function::logarithm>, 0};
const Operation exponential{"expmh", {"a"}, {"exponential"}, square_to_square, run<Function::exponential>, 0};
const Operation power{"powmh", {"a", "p"}, {"power"}, check_power, run<Function::power>, 0};
const Registration registrations[] = {Registration(root), Registration(logarithm), Registration(exponential),
                                      Registration(power)};

void invoke_power(const Context& context, const ConstView& a, const ConstView& each, double shared,
                  const View& result, const PowerOptions& options) {
  Call call = call_of(power, options);
  call.beta = shared;
  invoke(context, call, {&a.array(), &each.array()}, {&result.array()});
}

}  // namespace
}  // namespace ops

void sqrtmh(const Context& context, const ConstView& a, const View& root, const PlainOptions& options) {
  invoke(context, ops::root, {&a.array()}, {&root.array()}, options);
}

void logmh(const Context& context, const ConstView& a, const View& logarithm, const PlainOptions& options) {
  invoke(context, ops::logarithm, {&a.array()}, {&logarithm.array()}, options);
}

void expmh(const Context& context, const ConstView& a, const View& exponential, const PlainOptions& options) {
  invoke(context, ops::exponential, {&a.array()}, {&exponential.array()}, options);
}

void powmh(const Context& context, const ConstView& a, double p, const View& power,
           const PowerOptions& options) {
  ops::invoke_power(context, a, {}, p, power, options);
}

void powmh(const Context& context, const ConstView& a, const ConstView& p, const View& power,
           const PowerOptions& options) {
  if (!p.array().is_given) throw std::invalid_argument("powmh: p is missing, but needs one for each matrix");
  ops::invoke_power(context, a, p, 0, power, options);
}

}  // namespace manymat
