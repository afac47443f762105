#include "cuda/size_classes.hpp"

#include <algorithm>
#include <climits>

namespace manymat::cuda {
namespace {

// Each class is a kernel to compile and a launch, so there are few. All are multiples of size_class_step.
std::vector<int> limits_below(int n) {
  if (n > 64) return {64, 32, 16};
  if (n > 48) return {48, 32, 16};
  if (n > 32) return {32, 24, 16};
  if (n > 24) return {24, 16, 8};
  if (n > 16) return {16, 8};
  return n > 8 ? std::vector{8} : std::vector<int>{};
}

// Pivots, for one, must be there beyond a matrix's own size.
bool can_shrink(const kernel::Slot& slot) {
  const bool is_transferred = slot.input != kernel::none || slot.output != kernel::none;
  return !is_transferred || slot.sized != kernel::Sized::no || Long{slot.rows} * slot.columns <= 1;
}

}  // namespace

std::vector<Job> size_classes(const Job& job, const DeviceInfo& device) {
  constexpr double least_entries = 1 << 21;  // below this the launches take longer than the work
  const Dims dims = job.work.dims;
  const Long count = job.work.batch.count();
  std::vector<Job> classes{job};
  if (count <= device.multiprocessors || double(count) * dims.n * dims.n < least_entries ||
      !std::ranges::all_of(job.program->slots(dims, job.variant).at, can_shrink))
    return classes;
  const bool k_counts_vectors = job.program->traits.rotations > 0 && dims.k != 0;
  for (const int limit : limits_below(dims.n)) {
    classes.back().work.least_size = limit + 1;
    kernel::Work& work = classes.emplace_back(job).work;
    work.dims = {limit, limit, k_counts_vectors ? limit : dims.k};
    work.most_size = limit;
  }
  return classes;
}

Long gathering_blocks(const Job& job, int teams, int resident_blocks, const DeviceInfo& device) {
  const kernel::Work& work = job.work;
  if (work.least_size == 0 && work.most_size == kernel::no_index) return INT_MAX;
  // A block needs several matrices for each team to choose from. An odd count mixes a batch with a period.
  const Long filled = std::max<Long>(work.batch.count() / (4 * teams), device.multiprocessors);
  return (std::min(filled, Long{resident_blocks} * device.multiprocessors) - 1) | 1;
}

}  // namespace manymat::cuda
