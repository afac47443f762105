#include "manymat/program/polar.hpp"
#include "manymat/program/det.hpp"
#include "ops/composed.hpp"
#include "ops/singular.hpp"

namespace manymat {
namespace ops {
namespace {

void check(const Call& call, Signature& signature) {
  const Core a = signature.matrix(0);
  if (call.has(flag::proper) && a.rows != a.columns) signature.reject(0, "proper needs square matrices");
  if (call.has(flag::proper) && is_complex(call.inputs[0].type))
    signature.reject_type("a", call.inputs[0].type, "proper needs real numbers");
  signature.result(a);
  signature.result({a.columns, a.columns});
}

// Multiplies U's last column, that of the least value, by the determinant of Q.
void make_proper(const Steps& steps, Operand u, const Operand& q, Backend& backend) {
  const Operand sign = steps.matrix(1, 1), column = steps.matrix(u.rows, 1);
  Job determinant = steps.job({q}, {sign, steps.matrix(1, 1, Element::real)});
  determinant.work.options.flag = true;
  submit<program::Det>(backend, determinant);
  u.data += (u.columns - 1) * u.column_stride;
  u.columns = 1;
  steps.multiply(u, sign, column);
  submit_copy(backend, determinant.work.batch, column, u);
}

// Q = U Vᴴ and P = Qᴴ A. A failure in the decomposition leaves NaN, which the products pass on.
void compose(const Job& job, bool is_proper, Backend& backend) {
  const Operand& a = job.work.inputs[0];
  const int m = a.rows, n = a.columns, values = std::min(m, n);
  const Steps steps(backend, job);
  const Operand u = steps.matrix(m, values), vh = steps.matrix(values, n);
  Job decomposition = steps.job({a}, {u, steps.matrix(1, values, Element::real), vh});
  decomposition.work.status = job.work.status;
  decomposition.work.raised = job.work.raised;
  submit_svd(backend, decomposition);

  // P must not come from a Q that was rounded to a narrower type.
  const Operand& unitary = job.work.outputs[0];
  const Operand q = unitary.type == job.type ? unitary : steps.matrix(m, n);
  steps.multiply(u, vh, q);
  if (is_proper) {
    make_proper(steps, u, q, backend);
    steps.multiply(u, vh, q);
  }
  if (unitary.type != job.type) submit_copy(backend, job.work.batch, q, unitary);
  const Operand product = steps.matrix(n, n);
  steps.multiply(adjoint(q), a, product);
  steps.take_hermitian_part(product, job.work.outputs[1]);
}

void run(const Call& call, Job& job, Backend& backend) {
  const int m = job.work.inputs[0].rows, n = job.work.inputs[0].columns;
  const bool is_proper = call.has(flag::proper);
  // The kernel multiplies row by row, which is slow beside the SVD of a long and thin matrix.
  const bool is_long = m != n && Long{std::max(m, n)} * n > 2 * largest_fused * largest_fused;
  if (m > 0 && (is_long || outgrows_fusion<program::Svd>(backend, job)))
    return each_bounded_part(backend, job, Long{std::max(m, n)} * n,
                             [&](const Job& part) { compose(part, is_proper, backend); });
  job.work.options.flag = is_proper;
  const bool is_wide = stand_upright(job);
  if (is_wide) job.work.outputs[0] = transposed(job.work.outputs[0]);
  if (is_wide && n > 1) std::swap(job.work.outputs[1], job.work.outputs[2]);
  submit<program::Polar>(backend, job, is_wide ? n : 1);
}

const Operation operation{"polar", {"a"}, {"unitary", "positive"}, check, run};
const Registration registration(operation);

}  // namespace
}  // namespace ops

void polar(const Context& context, const ConstView& a, const View& unitary, const View& positive,
           const PolarOptions& options) {
  invoke(context, ops::operation, {&a.array()}, {&unitary.array(), &positive.array()}, options,
         flag_if(options.proper, flag::proper));
}

}  // namespace manymat
