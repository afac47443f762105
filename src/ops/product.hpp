// The job of a product, for gemm and for the operations that end in one.
#pragma once

#include "manymat/program/gemm.hpp"
#include "ops/common.hpp"

namespace manymat::ops {

inline void submit_product(Backend& backend, Job& job) {
  kernel::Work& work = job.work;
  if (work.outputs[0].rows == 0 || work.outputs[0].columns == 0) return;
  job.program = &program_info<program::Gemm>;
  work.dims = {work.inputs[0].rows, work.inputs[0].columns, work.inputs[1].columns};
  submit_in_pieces(backend, job, {{&Dims::m, true, {0, 2}}, {&Dims::k, false, {1, 2}}});
}

}  // namespace manymat::ops
