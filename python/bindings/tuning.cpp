// explain(), and what the tuner needs: candidates, forced choices, compiling ahead, and tables.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.hpp"
#include "cuda/backend.hpp"
#include "cuda/source.hpp"
#include "cuda/vendor.hpp"
#include "steps.hpp"

namespace manymat::python {
namespace {

using tuning::Choice;
using tuning::Row;

// Enumerations cross as their numbers, and manymat.tuning names them.
using ChoiceItems = std::tuple<int, int, int, int, int, int, int>;
using RowItems = std::tuple<std::string, std::string, int, int, int, int, ChoiceItems, double>;

ChoiceItems items_of(const Choice& choice) {
  return {int(choice.route), choice.p, choice.q, choice.teams, int(choice.method), choice.panel, choice.span};
}

Choice choice_from(const ChoiceItems& items) {
  const auto [route, p, q, teams, method, panel, span] = items;
  return {tuning::Route(route), p, q, teams, tuning::Method(method), panel, span};
}

std::optional<std::pair<std::string, std::string>> items_of(const std::optional<cuda::KernelSource>& source) {
  if (!source) return {};
  return std::pair(source->name, source->text);
}

std::vector<RowItems> items_of(const std::vector<Row>& rows) {
  std::vector<RowItems> items;
  items.reserve(rows.size());
  for (const Row& row : rows)
    items.emplace_back(row.program, row.dtype, row.m, row.n, row.k, int(row.regime), items_of(row.choice),
                       row.ns);
  return items;
}

void merge(const std::filesystem::path& path, const std::vector<RowItems>& items) {
  std::vector<Row> rows;
  rows.reserve(items.size());
  for (const auto& [program, dtype, m, n, k, regime, choice, ns] : items)
    rows.push_back({program, dtype, m, n, k, tuning::Regime(regime), choice_from(choice), ns});
  tuning::merge_into_table(path, rows);
}

nb::tuple step_items(const Step& step, const Target& target) {
  const char* const program = step.job.program->traits.name;
  const Dims dims = step.job.work.dims;
  if (target.device == cpu_device)
    return nb::make_tuple(step.description, program, name_of(step.job.type), dims.m, dims.n, dims.k);
  const cuda::DeviceInfo& device =
      target.arch != 0 ? cuda::typical_device(target.arch) : cuda::device_info(target.device);
  const tuning::Problem problem = tuning::problem_of(step.job, device);
  const auto [choice, origin] = cuda::decide(step.job, device);
  std::vector<ChoiceItems> candidates;
  bool may_be_vendors = choice.route == tuning::Route::vendor;
  for (const Choice& candidate : tuning::candidates(problem, device)) {
    candidates.push_back(items_of(candidate));
    may_be_vendors |= candidate.route == tuning::Route::vendor;
  }
  const auto for_vendor = may_be_vendors ? cuda::source_for_vendor(step.job, device) : std::nullopt;
  const auto source =
      choice.route == tuning::Route::vendor ? for_vendor : cuda::source_of(problem, choice, device);
  return nb::make_tuple(step.description, program, name_of(problem.stored), problem.extents.m,
                        problem.extents.n, problem.extents.k, int(problem.regime), items_of(choice), origin,
                        candidates, items_of(source), items_of(for_vendor));
}

nb::tuple explain(const nb::callable& call) {
  Inquiry inquiry;
  Inquiry* const outer = std::exchange(current_inquiry(), &inquiry);
  try {
    call();
  } catch (...) {
    current_inquiry() = outer;
    throw;
  }
  current_inquiry() = outer;
  nb::list steps;
  for (const Step& step : inquiry.plan.steps) steps.append(step_items(step, inquiry.target));
  return nb::make_tuple(inquiry.plan.kernels(), inquiry.plan.workspace_bytes, steps);
}

}  // namespace

Inquiry*& current_inquiry() {
  thread_local Inquiry* inquiry = nullptr;
  return inquiry;
}

void bind_tuning(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  module.def("explain", explain);
  module.def("describe_choice",
             [](const ChoiceItems& items) { return tuning::to_string(choice_from(items)); });
  module.def(
      "force",
      [](const std::optional<ChoiceItems>& items) {
        const auto previous =
            std::exchange(tuning::forced_choice(), items ? std::optional(choice_from(*items)) : std::nullopt);
        return previous ? std::optional(items_of(*previous)) : std::nullopt;
      },
      nb::arg().none());
  module.def(
      "precompile",
      [](const std::string& name, const std::string& text, int arch) {
        return cuda::precompile({name, text}, arch);
      },
      released);
  module.def("parse_table", [](const nb::bytes& text) {
    return items_of(tuning::parse_table({text.c_str(), text.size()}));
  });
  module.def("merge_into_table", merge, released);
  module.def("user_table_path", tuning::user_table_path);
  module.def(
      "table_sizes",
      [](int arch) {
        return std::pair(tuning::tables(arch).user.size(), tuning::tables(arch).shipped.size());
      },
      released);
}

}  // namespace manymat::python
