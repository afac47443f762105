// Instantiates each kind of GPU kernel for clang-tidy, since no source file includes their headers.
#include "prelude.hpp"

#define MANYMAT_CREW 1
#include "manymat/blocked/inv.hpp"
#include "manymat/gpu/panel_kernel.hpp"
#include "manymat/gpu/register_kernel.hpp"
#include "manymat/program/solve.hpp"

namespace manymat::kernel {

void instantiate(const Launch& launch) {
  run_in_registers<program::Solve, float, Config{.extents = {8, 8, 1}, .p = 4, .q = 2, .teams = 4}>(launch);
  run_in_memory<program::Solve, float, 8, 32, 0>(launch);
  run_by_panels<program::Inv, float, 32, 8, 0, Panels{32, 64, 256}>(launch);
}

}  // namespace manymat::kernel
