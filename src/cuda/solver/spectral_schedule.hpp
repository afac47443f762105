// Which routines a spectral job takes, how it is cut into rounds, and where their arrays lie.
#pragma once

#include <optional>

#include "cuda/solver/decompositions.hpp"
#include "cuda/solver/routines.hpp"
#include "manymat/vendor/spectral_round.hpp"

namespace manymat::cuda::solver {

using kernel::vendor::SpectralRound;
using kernel::vendor::Spectrum;

// Nothing for a direct method.
std::optional<Spectrum> spectrum_of(const Job& job);

// In float32 gesvdp gives up on most large matrices, so where float64 is fast an SVD is done in that.
Type type_for_solver(const Job& job, const DeviceInfo& device);

// Whether this release has the routines, and the job is within their limits.
bool can_decompose(const Job& job, const Cusolver& api);

struct SpectralSchedule {
  Type type = Type::float32;
  SpectralRound round;                                      // the first, which is the largest
  Routine first = Routine::syevd, second = Routine::syevd;  // the second is for the matrices in doubt
  Needs of_one, of_all;                                     // in each lane, and for syev_batched
  Routines::Scratch scratch;
};

// Takes all the workspace on the device, at once.
SpectralSchedule schedule_spectral(const Job& job, manymat::Backend& backend, int device);

}  // namespace manymat::cuda::solver
