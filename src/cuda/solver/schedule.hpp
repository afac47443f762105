// How a job is cut into rounds, and where their arrays lie in the workspace.
#pragma once

#include <span>

#include "cuda/solver/routines.hpp"

namespace manymat::cuda::solver {

using ArrayList = std::span<kernel::vendor::Arrays* const>;

// Every matrix is aligned alike, since a routine's bits may depend on that.
Long aligned(Long bytes);

// How many matrices a round can have beside other bytes. At least one.
Long room_for(ArrayList arrays, Long other_bytes);

// The length of the fewest rounds that are about equal.
int even_round(Long count, Long room);

// Places the arrays of that many matrices, and gives the other bytes.
char* take_arrays(manymat::Backend& backend, ArrayList arrays, int count, Long other_bytes);

struct Schedule {
  Procedure procedure;
  Round round;  // the first, which is the largest
  Long repeats_in_round = 1;
  Routines::Scratch scratch;
};

// Takes all the workspace, at once.
Schedule schedule(const Job& job, manymat::Backend& backend, int device);

}  // namespace manymat::cuda::solver
