// What a team in registers needs of a multiprocessor, and where its slots lie in shared memory.
#pragma once

#include "manymat/gpu/launch.hpp"
#include "tuning/problem.hpp"

namespace manymat::tuning {

struct Layout {
  kernel::Config config;
  int shared_bytes = 0;
  int registers = 0;        // of one thread, estimated
  int resident_blocks = 0;  // on one multiprocessor; 0 if the block does not fit
};

Layout lay_out(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device);

// A thread's share of a slot that is held in registers.
struct Share {
  int rows = 0, columns = 0;
  double entries = 0;  // less those that a triangle never touches
};

Share share_of(const Problem& problem, const Choice& choice, int slot);

}  // namespace manymat::tuning
