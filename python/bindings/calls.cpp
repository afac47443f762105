// The path of every Python call: describe, check, allocate, run, report.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "arrays.hpp"
#include "cpu/interruption.hpp"
#include "cuda/device.hpp"
#include "steps.hpp"

namespace manymat::python {
namespace {

enum class Errors { raise, nan, status };

bool is_text(nb::handle object, const char* text) {
  return PyUnicode_Check(object.ptr()) && PyUnicode_CompareWithASCIIString(object.ptr(), text) == 0;
}

// An array's shape and type code.
using Outline = std::pair<std::vector<Long>, int>;

Array never_read(const Outline& outline) {
  alignas(16) static char nowhere;
  Array array;
  array.is_given = true;
  array.data = &nowhere;
  array.type = Type(outline.second);
  for (const Long extent : outline.first) array.shape.push_back(extent);
  array.strides = packed_strides(array.shape, size_of(array.type));
  return array;
}

// Such a call is over sooner than another thread could take the GIL.
bool is_momentary(const Signature& signature, const Target& target) {
  constexpr int most_extent = 8;
  for (int input = 0; input < kernel::max_operands; ++input)
    if (signature.reads(input) &&
        std::max(signature.input(input).rows, signature.input(input).columns) > most_extent)
      return false;
  return target.device == cpu_device && signature.batch_count() == 1;
}

// Only the main thread handles signals, and another that takes the GIL while Python exits is killed.
void handle_signals() {
  if (syscall(SYS_gettid) != getpid()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

[[noreturn]] void report_no_memory(const Call& call) {
  const nb::gil_scoped_acquire gil;
  PyErr_Format(PyExc_MemoryError, "%s: there is not enough memory to work on %s, of shape %s",
               call.operation->name, call.operation->inputs[0], to_string(call.inputs[0].shape).c_str());
  throw nb::python_error();
}

// Runs the call, and says whether a failure should raise.
bool run(Call& call, const Signature& signature, Framework& framework, const Target& target, bool waits) {
  std::optional<nb::gil_scoped_release> released;
  std::optional<cpu::Interruption> interruption;
  if (!is_momentary(signature, target)) {
    released.emplace();
    interruption.emplace(handle_signals);
  }
  int on_host = 0;
  volatile int* raised = &on_host;
  std::optional<cuda::DeviceScope> scope;
  if (waits && target.device != cpu_device) {
    scope.emplace(target.device);
    waits = !cuda::is_capturing(target.stream);
    if (waits) raised = cuda::mapped_flag();
    *raised = 0;
  }
  if (waits) call.raised = const_cast<int*>(raised);
  try {
    dispatch(call, signature, target, framework, nullptr);
  } catch (const std::bad_alloc&) {
    report_no_memory(call);
  }
  if (waits && scope) cuda::synchronize(target.stream);
  return *raised != 0;
}

// One operation. `helper` is its manymat._calls.Operation, which takes over where an argument is unusual.
class Entry {
 public:
  Entry(const std::string& key, nb::object adapters, nb::object helper)
      : operation_(find_operation(key)),
        adapters_(std::move(adapters)),
        helper_(std::move(helper)),
        result_(helper_.attr("result")) {}

  nb::object operator()(const nb::tuple& operands, unsigned flags, nb::handle out, nb::handle sizes,
                        nb::handle errors, nb::handle precision, std::complex<double> alpha,
                        std::complex<double> beta) const {
    const Errors mode = parse_errors(errors);
    Call call;
    call.operation = &operation_;
    call.flags = flags | parse_precision(precision);
    call.alpha = alpha;
    call.beta = beta;
    Framework framework(adapters_, operands[0]);
    if (!describe(framework, operands, out, sizes, call))
      return helper_.attr("call_cleaned")(operands, flags, out, sizes, errors, precision, alpha, beta);

    const Signature signature(call);
    if (!out.is_none()) signature.check_output(0, "out");
    const Target target = framework.target();
    if (Inquiry* inquiry = current_inquiry()) {
      inquiry->target = target;
      {
        const nb::gil_scoped_release released;
        dispatch(call, signature, target, framework, &inquiry->plan);
      }
      return nb::none();
    }
    if (framework.is_placeholder())
      reject("a", operands[0], "a real array, since a placeholder is only for explain()");

    nb::object results[kernel::max_operands], status;
    for (int number = 0; number < signature.output_count(); ++number)
      results[number] = out.is_none() ? framework.empty(signature.output_shape(number),
                                                        signature.output_type(number), call.outputs[number])
                                      : nb::borrow(out);
    const auto make_status = [&] {
      Array array;
      status = framework.empty(signature.batch(), Type::int32, array);
      return array.data;
    };
    // A small call that may raise needs an array for its status only if it does.
    std::int32_t few[64];
    const bool is_few = target.device == cpu_device && signature.batch_count() <= std::ssize(few);
    if (mode == Errors::raise && is_few)
      call.status = reinterpret_cast<char*>(few);
    else if (mode != Errors::nan)
      call.status = make_status();
    const bool has_failed = run(call, signature, framework, target, mode == Errors::raise);
    if (!out.is_none()) framework.adapter().attr("mark_written")(out);
    if (has_failed && is_few) std::memcpy(make_status(), few, signature.batch_count() * sizeof few[0]);
    if (has_failed) helper_.attr("raise_failure")(framework.adapter(), status, flags);

    for (int number = 0; number < signature.output_count() && out.is_none(); ++number)
      if (call.outputs[number].shape.rank() == 0)
        results[number] = framework.as_number(std::move(results[number]));
    nb::object result = signature.output_count() == 1 ? results[0] : named(results, signature.output_count());
    return mode == Errors::status ? nb::make_tuple(result, status) : result;
  }

  // Checks a call on arrays that have no memory yet.
  std::vector<int> result_types(const std::vector<Outline>& operands, const std::optional<Outline>& sizes,
                                unsigned flags, std::complex<double> alpha, std::complex<double> beta) const {
    Call call{.operation = &operation_, .flags = flags, .alpha = alpha, .beta = beta};
    for (std::size_t number = 0; number < operands.size(); ++number)
      call.inputs[number] = never_read(operands[number]);
    if (sizes) call.sizes = never_read(*sizes);
    const Signature signature(call);
    std::vector<int> types;
    for (int number = 0; number < signature.output_count(); ++number)
      types.push_back(int(signature.output_type(number)));
    return types;
  }

  nb::list input_names() const {
    nb::list names;
    for (const char* name : operation_.inputs)
      if (name != nullptr) names.append(name);
    return names;
  }

  const char* name() const { return operation_.name; }

 private:
  // As tuple.__new__ makes it, since a named tuple's own constructor is written in Python.
  nb::object named(const nb::object* results, int count) const {
    const nb::tuple items = count == 2 ? nb::make_tuple(results[0], results[1])
                                       : nb::make_tuple(results[0], results[1], results[2]);
    auto* const type = reinterpret_cast<PyTypeObject*>(result_.ptr());
    PyObject* const made = PyTuple_Type.tp_new(type, nb::make_tuple(items).ptr(), nullptr);
    if (made == nullptr) throw nb::python_error();
    return nb::steal(made);
  }

  bool describe(Framework& framework, const nb::tuple& operands, nb::handle out, nb::handle sizes,
                Call& call) const {
    for (std::size_t number = 0; number < operands.size(); ++number) {
      Array& array = call.inputs[number];
      if (!framework.describe(operands[number], array)) return false;
      if (is_integer(array.type) && std::strcmp(operation_.inputs[number], "pivots") != 0) return false;
    }
    return (sizes.is_none() || framework.describe(sizes, call.sizes)) &&
           (out.is_none() || framework.describe(out, call.outputs[0], true));
  }

  Errors parse_errors(nb::handle errors) const {
    if (is_text(errors, "raise")) return Errors::raise;
    if (is_text(errors, "nan")) return Errors::nan;
    if (is_text(errors, "status")) return Errors::status;
    reject("errors", errors, "'raise', 'nan' or 'status'");
  }

  unsigned parse_precision(nb::handle precision) const {
    if (precision.is_none()) return 0;
    if (is_text(precision, "double")) return flag::double_precision;
    reject("precision", precision, "None or 'double'");
  }

  [[noreturn]] void reject(const char* option, nb::handle value, const char* need) const {
    throw std::invalid_argument(std::string(operation_.name) + ": " + option + " is " +
                                nb::repr(value).c_str() + ", but needs " + need);
  }

  const Operation& operation_;
  nb::object adapters_, helper_, result_;
};

}  // namespace

void bind_calls(nb::module_& module) {
  nb::class_<Entry>(module, "Entry")
      .def(nb::init<const std::string&, nb::object, nb::object>())
      .def("call", &Entry::operator(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg().none(), nb::arg().none(), nb::arg() = 1.0, nb::arg() = 0.0)
      .def("result_types", &Entry::result_types, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def_prop_ro("name", &Entry::name)
      .def_prop_ro("input_names", &Entry::input_names);
  for (const auto& [name, value] : {std::pair<const char*, unsigned>{"UPPER", flag::upper},
                                    {"RIGHT", flag::right},
                                    {"UNIT_DIAGONAL", flag::unit_diagonal},
                                    {"ADJOINT", flag::adjoint},
                                    {"POSITIVE", flag::positive},
                                    {"COMPLETE", flag::complete},
                                    {"PROPER", flag::proper},
                                    {"DOWNDATE", flag::downdate},
                                    {"DOUBLE_PRECISION", flag::double_precision},
                                    {"CONJUGATED", conjugated},
                                    {"NEGATED", negated},
                                    {"STRIDES_IN_ENTRIES", strides_in_entries},
                                    {"PLACEHOLDER", placeholder},
                                    {"ARCH_SHIFT", arch_shift}})
    module.attr(name) = value;
  module.def("is_explaining", [] { return current_inquiry() != nullptr; });
  nb::list names;
  for (int type = 0; type <= int(Type::int64); ++type) names.append(name_of(Type(type)));
  module.attr("TYPE_NAMES") = nb::tuple(names);
}

}  // namespace manymat::python
