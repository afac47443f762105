#include "job/job.hpp"

#include <algorithm>

namespace manymat {

std::string Plan::kernels() const {
  std::string text;
  for (const Step& step : steps) text += (text.empty() ? "" : "; ") + step.description;
  return text.empty() ? "nothing" : text;
}

void Backend::submit(const Job& job) {
  // An empty matrix runs as a padded 1 x 1, which gives its determinant and its status.
  if (job.work.dims.m == 0 || job.work.dims.n == 0) {
    Job padded = job;
    padded.work.dims = {std::max(job.work.dims.m, 1), std::max(job.work.dims.n, 1), job.work.dims.k};
    return submit(padded);
  }
  if (job.work.sizes.data == nullptr) return run_or_plan(job);
  for (const Job& part : split_by_size(job)) run_or_plan(part);
}

void Backend::run_or_plan(const Job& job) {
  if (plan_ == nullptr) return run(job);
  const Dims dims = job.work.dims;
  const std::string extents = std::to_string(dims.m) + "x" + std::to_string(dims.n) +
                              (dims.k > 0 ? " k=" + std::to_string(dims.k) : "");
  plan_->steps.push_back(
      {job.program->traits.name + (" " + extents + " ") + name_of(job.type) + ": " + describe(job), job});
}

void Backend::zero(char* memory, std::size_t bytes) {
  if (plan_ == nullptr) fill_zero(memory, bytes);
}

char* Backend::take_workspace(std::size_t bytes) {
  bytes = std::max<std::size_t>((bytes + Workspace::alignment - 1) / Workspace::alignment, 1) *
          Workspace::alignment;
  if (!takes_turns_) return take_fresh(bytes);
  const auto found =
      std::ranges::find_if(idle_, [&](std::span<char> block) { return block.size() >= bytes; });
  if (found == idle_.end()) return busy_.emplace_back(take_fresh(bytes), bytes).data();
  busy_.push_back(*found);
  idle_.erase(found);
  return busy_.back().data();
}

void Backend::take_turns(Long count, const std::function<void(Long)>& f) {
  takes_turns_ = true;
  for (Long turn = 0; turn < count; ++turn) {
    f(turn);
    idle_.insert(idle_.end(), busy_.begin(), busy_.end());
    busy_.clear();
    std::ranges::sort(idle_, {}, [](std::span<char> block) { return block.size(); });
  }
  takes_turns_ = false;
}

char* Backend::take_fresh(std::size_t bytes) {
  if (plan_ == nullptr) return workspace_.take(bytes);
  plan_->workspace_bytes += bytes;
  return reinterpret_cast<char*>(Workspace::alignment);  // NOLINT(performance-no-int-to-ptr): never read
}

const char* name_of(Type type) {
  constexpr const char* names[] = {"float32", "float64",  "complex64", "complex128",
                                   "float16", "bfloat16", "int32",     "int64"};
  return names[static_cast<int>(type)];
}

}  // namespace manymat
