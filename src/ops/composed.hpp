// The steps of an operation that is put together from a decomposition and products, in the workspace.
#pragma once

#include "manymat/program/average.hpp"
#include "ops/product.hpp"

namespace manymat::ops {

// Jobs over the batch of `whole`, and in its type.
class Steps {
 public:
  Steps(Backend& backend, const Job& whole)
      : backend_(backend), type_(whole.type), batch_(whole.work.batch) {}

  Job job(std::initializer_list<Operand> inputs, std::initializer_list<Operand> outputs) const {
    Job made{.type = type_};
    made.work.batch = batch_;
    std::ranges::copy(inputs, made.work.inputs);
    std::ranges::copy(outputs, made.work.outputs);
    return made;
  }

  Operand matrix(int rows, int columns, Element element = Element::scalar) const {
    return temporary(backend_, batch_, rows, columns, type_of(element, type_));
  }

  void multiply(const Operand& a, const Operand& b, const Operand& product) const {
    Job step = job({a, b}, {product});
    submit_product(backend_, step);
  }

  // Times 2 to the power of each matrix's exponent, if there are any.
  void take_hermitian_part(const Operand& a, const Operand& result, const Operand& exponents = {}) const {
    Job step = job({a, adjoint(a), exponents}, {result});
    step.program = &program_info<program::Average>;
    step.work.dims = {a.rows, a.columns};
    step.work.options.flag = exponents.data != nullptr;
    submit_in_pieces(backend_, step, {{&Dims::m, true, {0, 1}, true}, {&Dims::n, false, {0, 1}, true}});
  }

 private:
  Backend& backend_;
  Type type_;
  kernel::Batch batch_;
};

// Calls f on parts of the batch in which matrices of so many entries take a bounded room.
inline void each_bounded_part(Backend& backend, const Job& job, Long entries,
                              const std::function<void(const Job&)>& f) {
  constexpr Long most_bytes = Long{1} << 28;
  each_part(backend, job, std::max<Long>(most_bytes / (entries * size_of(job.type)), 1), f);
}

// For that decomposition of input 0.
template <class Program>
bool outgrows_fusion(const Backend& backend, Job job) {
  const Operand& a = job.work.inputs[0];
  const auto [shorter, longer] = std::minmax(a.rows, a.columns);
  job.program = &program_info<Program>;
  job.work.dims = {longer, shorter, shorter};
  job.work.options = {};
  return backend.outgrows_fusion(job);
}

}  // namespace manymat::ops
