// The C++ API's way into an operation.
#pragma once

#include <initializer_list>

#include "core/dispatch.hpp"
#include "manymat/operations.hpp"

namespace manymat {

constexpr unsigned flag_if(bool condition, unsigned option) { return condition ? option : 0; }

constexpr unsigned precision_flag(Precision precision) {
  return flag_if(precision == Precision::double_precision, flag::double_precision);
}

// An operation that takes `rtol` finds it in alpha, and a negative one means the default.
double tolerance_as_alpha(const Operation& operation, std::optional<double> rtol);

// Checks and runs `call`, with these arrays.
void invoke(const Context& context, Call& call, std::initializer_list<const Array*> inputs,
            std::initializer_list<const Array*> outputs);

// With the usual options: precision, status, and sizes and rtol where there are any.
template <class Options>
Call call_of(const Operation& operation, const Options& options, unsigned flags = 0) {
  Call call;
  call.operation = &operation;
  call.flags = flags | precision_flag(options.precision);
  call.status = reinterpret_cast<char*>(options.status);
  if constexpr (requires { options.sizes; }) call.sizes = options.sizes.array();
  if constexpr (requires { options.rtol; }) call.alpha = tolerance_as_alpha(operation, options.rtol);
  return call;
}

template <class Options>
void invoke(const Context& context, const Operation& operation, std::initializer_list<const Array*> inputs,
            std::initializer_list<const Array*> outputs, const Options& options, unsigned flags = 0) {
  Call call = call_of(operation, options, flags);
  invoke(context, call, inputs, outputs);
}

}  // namespace manymat
