// The spectral programs by cuSOLVER. Its routines wait for the GPU, and so does the test of their answers.
#pragma once

#include "cuda/solver/spectral_schedule.hpp"

namespace manymat::cuda::solver {

// Throws, before any work, if the stream is being captured.
void run_spectral(const Job& job, manymat::Backend& backend, int device, Stream stream);

}  // namespace manymat::cuda::solver
