#include "tuning/problem.hpp"

#include <algorithm>
#include <bit>

#include "job/reshape.hpp"
#include "manymat/gpu/launch.hpp"

namespace manymat::tuning {
namespace {

int bucket(int extent) {
  if (extent <= kernel::largest_exact_extent) return extent;
  if (extent <= 64) return kernel::round_up(extent, 4);
  if (extent <= 128) return kernel::round_up(extent, 16);
  const auto capped = unsigned(std::min(extent, largest_bucket));
  return kernel::round_up(int(capped), int(std::bit_floor(capped)) / 2);
}

int bucket_of_k(Dims dims, const kernel::Traits& traits) {
  if (dims.k <= 4 || dims.k > 64 || traits.exact_k || dims.k == dims.n) return bucket(dims.k);
  return dims.k == dims.m ? bucket(dims.m) : int(std::bit_ceil(unsigned(dims.k)));
}

Regime regime_of(const Job& job, const cuda::DeviceInfo& device) {
  const kernel::Work& work = job.work;
  if (work.sizes.data != nullptr) return Regime::mixed;
  if (suits_solver(job.program->traits, work.dims)) {
    // Our kernels read a broadcast matrix again for each entry, which only a small one is worth.
    const Long count =
        (work.dims.n > 512 ? distinct_entries(work.batch, {&work.inputs[0]}) : work.batch).count();
    if (count <= 16) return count <= 2 ? Regime::one : Regime::several;
  }
  return double(work.batch.count()) < least_full_batch(work.dims.n, device) ? Regime::few : Regime::full;
}

}  // namespace

Problem problem_of(const Job& job, const cuda::DeviceInfo& device) {
  const Dims dims = job.work.dims;
  const Type stored = job.work.inputs[0].type;
  const bool is_half_product =
      size_of(stored) == 2 && job.type == Type::float32 && is_product(job.program->traits);
  return {.program = job.program,
          .type = job.type,
          .stored = is_half_product ? stored : job.type,
          .variant = job.variant,
          .extents = {bucket(dims.m), bucket(dims.n), bucket_of_k(dims, job.program->traits)},
          .regime = regime_of(job, device)};
}

}  // namespace manymat::tuning
