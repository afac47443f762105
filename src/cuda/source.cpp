#include "cuda/source.hpp"

#include <cctype>

#include "tuning/panels.hpp"

namespace manymat::cuda {
namespace {

std::string joined(std::initializer_list<int> numbers, const char* separator = ", ") {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : separator) + std::to_string(number);
  return text;
}

std::string literal(kernel::Placement place) {
  return "{" + joined({place.offset, place.pitch, place.stride}) + "}";
}

std::string literal(const kernel::Config& config) {
  std::string slots;
  for (const kernel::Placement place : config.slots) slots += literal(place) + ", ";
  return "Config{{" + joined({config.extents.m, config.extents.n, config.extents.k}) + "}, " +
         joined({config.variant, config.p, config.q, config.teams}) + ", Method(" +
         std::to_string(int(config.method)) + "), {" + slots + "}, " + literal(config.scratch) + ", " +
         joined({config.directory, int(config.gathers)}) + "}";
}

// cholesky_solve becomes CholeskySolve.
std::string class_name(std::string_view program) {
  std::string name;
  for (std::size_t at = 0; at < program.size(); ++at)
    if (program[at] != '_')
      name += at == 0 || program[at - 1] == '_' ? char(std::toupper(program[at])) : program[at];
  return name;
}

}  // namespace

std::string scalar_name(Type type) {
  const std::string real = is_double(type) ? "double" : "float";
  return is_complex(type) ? "Complex<" + real + ">" : real;
}

KernelSource source_of(const tuning::Problem& problem, const tuning::Choice& choice,
                       const DeviceInfo& device) {
  const std::string program = problem.traits().name;

  const bool in_registers = choice.route == tuning::Route::registers;
  const bool is_blocked = choice.method == tuning::Method::blocked;
  const Dims dims = problem.extents;
  const std::string name = "manymat_" + program + "_" + name_of(problem.type) + "_" +
                           (in_registers ? joined({dims.m, dims.n, dims.k}, "x")
                            : is_blocked ? "blocked"
                                         : "any") +
                           "_team" + joined({choice.p, choice.q}, "x");

  // The blocks that the layout counts on tell the compiler how many registers it may use.
  const int threads = choice.p * choice.q * choice.teams;
  std::string arguments = joined({choice.p, choice.q, problem.variant});
  int resident_blocks = std::max(1, 512 / threads);
  if (in_registers) {
    const tuning::Layout layout = tuning::lay_out(problem, choice, device);
    arguments = literal(layout.config);
    resident_blocks = layout.resident_blocks;
  }
  if (is_blocked) {
    const kernel::Panels plan = tuning::plan_panels(problem, choice, device);
    arguments += ", Panels{" +
                 joined({plan.width, plan.span, plan.held_rows, plan.staged_rows, int(plan.shares_vectors)}) +
                 "}";
  }
  const std::string crew =
      is_blocked ? "#define MANYMAT_CREW " + joined({int(tuning::wants_crew(problem))}) + "\n" : "";
  const std::string route = in_registers ? "register" : is_blocked ? "panel" : "memory";
  return {name, crew + "#include \"manymat/gpu/" + route + "_kernel.hpp\"\n#include \"manymat/" +
                    (is_blocked ? "blocked/" : "program/") + program + ".hpp\"\n" +
                    "using namespace manymat::kernel;\nextern \"C\" __global__ __launch_bounds__(" +
                    joined({threads, resident_blocks}) + ") void " + name +
                    "(const __grid_constant__ Launch launch) {\n  " +
                    (in_registers ? "run_in_registers"
                     : is_blocked ? "run_by_panels"
                                  : "run_in_memory") +
                    "<program::" + class_name(program) + ", " + scalar_name(problem.type) + ", " + arguments +
                    ">(launch);\n}\n"};
}

}  // namespace manymat::cuda
