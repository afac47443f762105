// With `sizes=`, matrices of one size run together, so that none costs the size of its slot.
#pragma once

#include "job/job.hpp"

namespace manymat::cpu {

// In a small slot, sorting would cost more than the padding does.
bool goes_by_size(const Job& job);

void run_by_size(const Job& job, int threads);

}  // namespace manymat::cpu
