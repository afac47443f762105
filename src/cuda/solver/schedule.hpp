// How a job is cut into rounds, and where their arrays lie in the workspace.
#pragma once

#include "cuda/solver/routines.hpp"

namespace manymat::cuda::solver {

struct Schedule {
  Procedure procedure;
  Round round;  // the first, which is the largest
  Long repeats_in_round = 1;
  Routines::Scratch scratch;
};

// Takes all the workspace, at once.
Schedule schedule(const Job& job, manymat::Backend& backend, int device);

}  // namespace manymat::cuda::solver
