// Instantiates each kind of GPU kernel for clang-tidy, since no source file includes their headers.
#include "prelude.hpp"

#define MANYMAT_CREW 1
#include "manymat/blocked/eig.hpp"
#include "manymat/blocked/inv.hpp"
#include "manymat/blocked/svd.hpp"
#include "manymat/device.cuh"
#include "manymat/gpu/panel_kernel.hpp"
#include "manymat/gpu/register_kernel.hpp"
#include "manymat/program/solve.hpp"

namespace manymat::kernel {

void instantiate(const Launch& launch) {
  run_in_registers<program::Solve, float, Config{.extents = {8, 8, 1}, .p = 4, .q = 2, .teams = 4}>(launch);
  run_in_memory<program::Solve, float, 8, 32, 0>(launch);
  run_by_panels<program::Inv, float, 32, 8, 0, Panels{32, 64, 256}>(launch);
  run_by_panels<program::Svd, float, 32, 8, 0, Panels{16, 64}>(launch);
  run_by_panels<program::Eig, float, 32, 8, 0, Panels{16, 64}>(launch);
}

}  // namespace manymat::kernel

namespace manymat::device {

void instantiate(float* data, Workspace<float, 4> (&workspaces)[8]) {
  const auto a = load<4>(data, team<2, 2>(workspaces));
  store(solve(a, svd(a).u * qr(a).r - adjoint(inv(a).value)).value, data);
  const auto b = load<3>(data);
  store(eigh(b + identity<float, 3>()).eigenvectors * (det(b).value + eigvalsh(b).value(0)), data);
}

}  // namespace manymat::device
