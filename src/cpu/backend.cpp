#include "cpu/backend.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

#include "cpu/grain.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/interruption.hpp"
#include "cpu/lapack.hpp"
#include "cpu/mixed_sizes.hpp"
#include "cpu/threads.hpp"
#include "manymat/context.hpp"

namespace manymat::cpu {

bool Backend::outgrows_fusion(const Job& job) const { return prefers_lapack(job); }

int Backend::piece_length(const Job& job) const {
  if (!prefers_lapack(job)) return is_quicker_by_rows(job) ? row_piece : lane_piece;
  // Small matrices in this slot may still go to lanes, whose memory grows with the length.
  return goes_by_size(job) ? std::max(job.work.dims.n, 8 * lane_piece) : INT_MAX;
}

void Backend::fill_zero(char* memory, std::size_t bytes) { std::memset(memory, 0, bytes); }

void Backend::run(const Job& job) {
  Interruption::checkpoint();
  if (goes_by_size(job)) return run_by_size(job, get_num_threads());
  if (prefers_lapack(job)) return run_all_with_lapack(job, get_num_threads());
  const InstructionSet& set = instruction_set();
  const int at_once = set.goes_by_rows(job) ? 1 : set.lanes(job.type);
  const Long grain = grain_of(job, at_once);
  const Long count = job.work.batch.count();
  if (count <= grain) return run_in_lanes(set, job, 0, count);
  // A lone thread gets the whole batch as one run.
  const Long stretch = entries_in(2e6, job, at_once);
  parallel_for(count, grain, get_num_threads(), [&](Long first, Long end) {
    for (; first < end; first += stretch) {
      Interruption::checkpoint();
      run_in_lanes(set, job, first, std::min(end, first + stretch));
    }
  });
}

std::string Backend::describe(const Job& job) {
  if (goes_by_size(job)) return "each size by its own route";
  if (prefers_lapack(job)) return "LAPACK";
  if (instruction_set().goes_by_rows(job)) return instruction_set().name + std::string(", rows in vectors");
  return instruction_set().name + (", " + std::to_string(instruction_set().lanes(job.type))) +
         " matrices in a vector";
}

}  // namespace manymat::cpu
