#include "cuda/solver/decompositions.hpp"

#include <algorithm>
#include <cstring>

namespace manymat::cuda::solver {
namespace {

// Calls use(ask, run, arguments...) with the routine's two functions, and the arguments that they share.
template <class Use>
abi::SolverResult with_routine(const Cusolver& api, const Decomposition& job, double* perturbation,
                               const Use& use) {
  const auto [m, n, k] = job.dims;
  const abi::DataType scalar = data_type(job.type), real = data_type(real_type(job.type));
  const abi::Wanted wanted = k == 0 ? abi::Wanted::values : abi::Wanted::vectors;
  const auto ending_with = [](auto function, auto last) {
    return [=](auto... arguments) { return function(arguments..., last); };
  };
  const auto hermitian = [&](auto ask, auto run) {
    return use(ask, run, wanted, abi::Half::lower, n, scalar, job.matrix, n, real, job.values, scalar);
  };
  const auto singular = [&](auto ask, auto run, auto... options) {
    return use(ask, run, options..., m, n, scalar, job.matrix, m, real, job.values, scalar, job.vectors, m,
               scalar, job.right, n, scalar);
  };
  const auto extent = static_cast<signed char>(k == 0 ? 'N' : k == n ? 'S' : 'A');
  switch (job.routine) {
    case Routine::syevd: return hermitian(api.syevd_needs, api.syevd);
    case Routine::syev_batched:
      return hermitian(ending_with(api.syev_batched_needs, job.count),
                       ending_with(api.syev_batched, job.count));
    case Routine::gesvdp:
      return singular(api.gesvdp_needs, ending_with(api.gesvdp, perturbation), wanted, int(k <= n));
    case Routine::gesvd: return singular(api.gesvd_needs, api.gesvd, extent, extent);
    default:
      // The vectors of a real matrix stay real, and packed.
      return use(api.geev_needs, api.geev, abi::Wanted::values, wanted, n, scalar, job.matrix, n,
                 data_type(type_of(kernel::Element::complex, job.type)), job.values, scalar, nullptr, n,
                 scalar, job.vectors, n, scalar);
  }
}

}  // namespace

void Needs::cover(Needs other) {
  on_device = std::max(on_device, other.on_device);
  on_host = std::max(on_host, other.on_host);
}

Needs needs_of(const Decomposition& decomposition, int device) {
  Cusolver& api = *cusolver(device);
  const std::lock_guard lock(api.in_use);
  const DeviceScope scope(device);
  const RelaxedCapture relaxed(driver());
  Needs needs;
  check(with_routine(api, decomposition, nullptr,
                     [&](auto ask, auto /*run*/, auto... arguments) {
                       return ask(api.handle, api.settings, arguments..., &needs.on_device, &needs.on_host);
                     }),
        "size its workspace");
  return needs;
}

Answer decompose(const Cusolver& api, const Decomposition& decomposition, const Lane& lane, void* scratch,
                 Needs needs) {
  // Some releases read their workspace before they write it.
  fill_zero(scratch, needs.on_device, lane.stream);
  if (needs.on_host > 0) std::memset(lane.pinned, 0, needs.on_host);
  Answer answer{};
  answer.result =
      with_routine(api, decomposition, &answer.perturbation, [&](auto /*ask*/, auto run, auto... arguments) {
        return run(lane.solver, lane.settings, arguments..., scratch, needs.on_device, lane.pinned,
                   needs.on_host, decomposition.outcome);
      });
  // The next routine gets the same host memory.
  synchronize(lane.stream);
  return answer;
}

}  // namespace manymat::cuda::solver
