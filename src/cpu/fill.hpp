// Writes one value over the part of a result that no kernel computes.
#pragma once

#include "job/job.hpp"

namespace manymat::cpu {

enum class Filling { zero, nan };

// All of this matrix of the output but its leading block, `kept`.
void fill_outside(const Operand& output, char* matrix, kernel::Extent kept, Filling filling);

}  // namespace manymat::cpu
