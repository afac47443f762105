// A job is one program over one batch. Operations make jobs and back ends run them.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "manymat/kernel/operand.hpp"

namespace manymat {

using kernel::Dims;
using kernel::Long;
using kernel::Operand;

// A program of include/manymat/program, as the host knows it. The header is named like the program.
struct ProgramInfo {
  kernel::Traits traits;
  kernel::Slots (*slots)(Dims dims, int variant);
};

template <class Program>
inline constexpr ProgramInfo program_info{Program::traits, &Program::slots};

constexpr bool is_product(const kernel::Traits& traits) { return std::string_view(traits.name) == "gemm"; }

struct Job {
  const ProgramInfo* program = nullptr;
  Type type = Type::float32;  // computed in
  int variant = 0;
  kernel::Work work;
};

// One job as `explain` tells it.
struct Step {
  std::string description;
  Job job;
};

// What a call would do.
struct Plan {
  std::vector<Step> steps;
  std::size_t workspace_bytes = 0;

  std::string kernels() const;
};

// Memory for the length of a call, on the call's device.
class Workspace {
 public:
  static constexpr std::size_t alignment = 256;

  virtual ~Workspace() = default;
  virtual char* take(std::size_t bytes) = 0;
};

inline constexpr int largest_fused = 64;

class Backend {
 public:
  // With a plan, jobs are only written down in it.
  Backend(Workspace& workspace, Plan* plan) : workspace_(workspace), plan_(plan) {}
  virtual ~Backend() = default;

  void submit(const Job& job);
  void zero(char* memory, std::size_t bytes);
  char* take_workspace(std::size_t bytes);

  // Calls f(turn) so many times. Jobs run in order, so each turn gets the workspace of those before it again.
  void take_turns(Long count, const std::function<void(Long)>& f);

  // Whether a decomposition takes a route for large matrices, which a kernel that also uses it cannot match.
  virtual bool outgrows_fusion(const Job& job) const = 0;

  // How many independent columns, or rows, one batch entry of this job should have at most.
  virtual int piece_length(const Job& job) const = 0;

 protected:
  // Jobs that between them do one with `sizes=`.
  virtual std::vector<Job> split_by_size(const Job& job) { return {job}; }
  virtual void run(const Job& job) = 0;
  // Also takes the workspace that run() would.
  virtual std::string describe(const Job& job) = 0;
  virtual void fill_zero(char* memory, std::size_t bytes) = 0;

 private:
  void run_or_plan(const Job& job);
  char* take_fresh(std::size_t bytes);

  Workspace& workspace_;
  Plan* plan_;
  bool takes_turns_ = false;
  std::vector<std::span<char>> idle_, busy_;  // of the turns' workspace
};

const char* name_of(Type type);

constexpr bool is_complex(Type type) { return type == Type::complex64 || type == Type::complex128; }
constexpr bool is_double(Type type) { return type == Type::float64 || type == Type::complex128; }
constexpr bool is_integer(Type type) { return type == Type::int32 || type == Type::int64; }

constexpr Type real_type(Type type) {
  return type == Type::complex64 ? Type::float32 : type == Type::complex128 ? Type::float64 : type;
}

constexpr Type type_of(kernel::Element element, Type scalar) {
  switch (element) {
    case kernel::Element::scalar: return scalar;
    case kernel::Element::real: return real_type(scalar);
    case kernel::Element::complex: return is_double(scalar) ? Type::complex128 : Type::complex64;
    default: return Type::int32;
  }
}

// Whether the entries of each row, and then the rows too, follow each other. A stride of an axis with one
// entry says nothing.
constexpr bool has_packed_rows(const Operand& operand) {
  return operand.columns <= 1 || operand.column_stride == size_of(operand.type);
}
constexpr bool is_packed(const Operand& operand) {
  return has_packed_rows(operand) &&
         (operand.rows <= 1 || operand.row_stride == Long{operand.columns} * size_of(operand.type));
}

// Calls f with a value of the kernels' scalar type, built on Single or Double.
template <class Single = float, class Double = double, class F>
decltype(auto) with_scalar(Type type, const F& f) {
  switch (type) {
    case Type::float64: return f(Double{});
    case Type::complex64: return f(kernel::Complex<Single>{});
    case Type::complex128: return f(kernel::Complex<Double>{});
    default: return f(Single{});
  }
}

}  // namespace manymat
