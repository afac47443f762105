// A call as either language hands it over, and the operation that gives it meaning.
#pragma once

#include <array>
#include <complex>
#include <string_view>

#include "job/job.hpp"
#include "manymat/view.hpp"

namespace manymat {

namespace flag {
enum : unsigned {
  upper = 1,
  right = 2,
  unit_diagonal = 4,
  adjoint = 8,
  positive = 16,
  complete = 32,
  double_precision = 64,
  proper = 128,
  downdate = 256,
};
}

struct Operation;

struct Call {
  const Operation* operation = nullptr;
  Array inputs[kernel::max_operands], outputs[kernel::max_operands];
  Array sizes;
  char* status = nullptr;  // packed
  int* raised = nullptr;   // see Work
  unsigned flags = 0;
  std::complex<double> alpha = 1, beta = 0;

  bool has(unsigned option) const { return (flags & option) != 0; }
};

class Signature;

struct Operation {
  const char* name;
  std::array<const char*, kernel::max_operands> inputs, outputs;  // their names

  // Checks the inputs' shapes and declares the results.
  void (*check)(const Call& call, Signature& signature);

  // Submits the jobs. `job` comes with the batch, the operands in the call's order, and the type.
  void (*run)(const Call& call, Job& job, Backend& backend);

  int in_place = kernel::none;  // the input that output 0 may be
  bool takes_sizes = false;
  bool factorises = true;  // so a repeated matrix is worth doing once
};

// An operation joins the library by defining one of these.
struct Registration {
  // `key` tells apart two forms that users know by one name.
  explicit Registration(const Operation& operation, const char* key = nullptr);
};

// Throws std::invalid_argument for an unknown name.
const Operation& find_operation(std::string_view name);

}  // namespace manymat
