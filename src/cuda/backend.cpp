#include "cuda/backend.hpp"

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "cuda/size_classes.hpp"
#include "cuda/source.hpp"
#include "cuda/transfer.hpp"
#include "cuda/vendor.hpp"

namespace manymat::cuda {
namespace {

using tuning::Choice;
using tuning::Problem;
using tuning::Route;

// Finds or adds the value for a key. Values are never removed, so references to them stay good.
template <class Key, class Value>
class Memo {
 public:
  template <class Make>
  Value& at(const Key& key, const Make& make) {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = values_.find(key); found != values_.end()) return *found->second;
    }
    std::unique_ptr<Value> value = make();
    const std::unique_lock lock(mutex_);
    return *values_.try_emplace(key, std::move(value)).first->second;
  }

 private:
  std::shared_mutex mutex_;
  std::map<Key, std::unique_ptr<Value>> values_;
};

// Compiled by the first thread that needs it, while the others wait.
class LazyKernel {
 public:
  const Kernel& get(const KernelSource& source, int device) {
    const std::lock_guard lock(mutex_);
    if (!kernel_) kernel_.emplace(source, device);
    return *kernel_;
  }

 private:
  std::mutex mutex_;
  std::optional<Kernel> kernel_;
};

// All that a warm call needs, found by integers alone.
struct Prepared {
  tuning::Decision decision;
  tuning::Layout layout;
  std::atomic<const Kernel*> kernel = nullptr;
};

Prepared& prepare(const Problem& problem, const DeviceInfo& device, bool vendor) {
  using Key = std::array<std::intptr_t, 7>;
  static auto& prepared = *new Memo<Key, Prepared>;  // outlives threads that still run at exit
  std::intptr_t forced = 0;
  if (const auto& choice = tuning::forced_choice())
    for (const int field : {int(choice->route) * 8 + int(choice->method) + 1, choice->p * 64 + choice->panel,
                            choice->q, choice->teams, choice->span})
      forced = forced * 4096 + field % 4096;
  const int kind =
      (((problem.variant * 8 + int(problem.type)) * 8 + int(problem.stored)) * 8 + int(problem.regime)) * 2 +
      int(vendor);
  const Key key{reinterpret_cast<std::intptr_t>(problem.program),
                kind,
                problem.extents.n,
                problem.extents.m,
                problem.extents.k,
                reinterpret_cast<std::intptr_t>(&device),
                forced};
  return prepared.at(key, [&] {
    auto made = std::make_unique<Prepared>();
    made->decision = tuning::choose(problem, device, vendor);
    if (made->decision.choice.route == Route::registers)
      made->layout = tuning::lay_out(problem, made->decision.choice, device);
    return made;
  });
}

// A card that is only planned for gets our own kernels, which must be at hand wherever cuBLAS is not.
Prepared& prepare(const Job& job, const Problem& problem, const DeviceInfo& device) {
  Prepared& best = prepare(problem, device, true);
  if (best.decision.choice.route != Route::vendor) return best;
  return device.ordinal >= 0 && vendor_can_run(job, device.ordinal) ? best : prepare(problem, device, false);
}

const Kernel& kernel_of(Prepared& prepared, const Problem& problem, int device) {
  if (const Kernel* kernel = prepared.kernel.load(std::memory_order_acquire)) return *kernel;
  static auto& kernels = *new Memo<std::pair<int, std::string>, LazyKernel>;
  const KernelSource source = source_of(problem, prepared.decision.choice, device_info(device));
  const Kernel& kernel =
      kernels.at({device, source.text}, [] { return std::make_unique<LazyKernel>(); }).get(source, device);
  prepared.kernel.store(&kernel, std::memory_order_release);
  return kernel;
}

// So that a first call waits for the slowest of its kernels, not for their sum.
void compile_together(const std::vector<Job>& jobs, const DeviceInfo& device) {
  std::vector<std::future<void>> compiles;
  for (const Job& job : jobs) {
    const Problem problem = tuning::problem_of(job, device);
    Prepared& prepared = prepare(job, problem, device);
    if (prepared.kernel.load(std::memory_order_acquire) == nullptr)
      compiles.push_back(
          std::async(std::launch::async, [&, problem] { kernel_of(prepared, problem, device.ordinal); }));
  }
  for (std::future<void>& compile : compiles) compile.get();
}

}  // namespace

tuning::Decision decide(const Job& job, const DeviceInfo& device) {
  return prepare(job, tuning::problem_of(job, device), device).decision;
}

Backend::Backend(int device, Stream stream, int arch, Workspace& workspace, Plan* plan)
    : manymat::Backend(workspace, plan),
      device_(device),
      stream_(stream),
      info_(arch != 0 ? typical_device(arch) : device_info(device)) {
  if (plan == nullptr) scope_.emplace(device);
}

bool Backend::outgrows_fusion(const Job& job) const {
  // A forced kernel is meant for the fused program.
  if (job.work.dims.n > largest_fused || tuning::forced_choice()) return job.work.dims.n > largest_fused;
  return decide(job, info_).choice.method == tuning::Method::blocked;
}

int Backend::piece_length(const Job& job) const {
  const int widest_tile = job.program->traits.has_blocked_form && job.work.dims.n > 128 ? 128 : 64;
  // A forced kernel is meant for the pieces, and may not fit the whole.
  const auto& forced = tuning::forced_choice();
  const bool may_be_vendors =
      job.program->traits.has_vendor_routine && (!forced || forced->route == Route::vendor);
  const bool is_vendors = may_be_vendors && decide(job, info_).choice.route == Route::vendor;
  return is_vendors ? INT_MAX : widest_tile;
}

std::vector<Job> Backend::split_by_size(const Job& job) {
  std::vector<Job> classes = tuning::forced_choice() ? std::vector{job} : size_classes(job, info_);
  if (scope_ && classes.size() > 1) compile_together(classes, info_);
  return classes;
}

void Backend::fill_zero(char* memory, std::size_t bytes) { cuda::fill_zero(memory, bytes, stream_); }

MemoryPlan Backend::furnish(const Job& job, const Choice& choice, kernel::Launch& launch) {
  const MemoryPlan plan = choose_residences(job, choice, info_, launch);
  if (launch.workspace_per_block > 0)
    launch.workspace = take_workspace(plan.blocks * launch.workspace_per_block);
  const auto zeros = [&](std::size_t bytes) {
    char* const memory = take_workspace(bytes);
    zero(memory, bytes);
    return memory;
  };
  if (plan.helpers > 0)
    launch.mailboxes = reinterpret_cast<kernel::Mailbox*>(zeros(plan.blocks * sizeof(kernel::Mailbox)));
  if (job.work.sizes.data != nullptr && plan.blocks < job.work.batch.count())
    launch.tickets = reinterpret_cast<unsigned*>(zeros(sizeof(unsigned)));
  return plan;
}

void Backend::run(const Job& job) {
  const Problem problem = tuning::problem_of(job, info_);
  Prepared& prepared = prepare(job, problem, info_);
  const Choice& choice = prepared.decision.choice;
  if (choice.route == Route::vendor) return run_by_vendor(job, *this, device_, stream_);

  const Kernel& kernel = kernel_of(prepared, problem, device_);
  const int threads = choice.p * choice.q * choice.teams;
  const Long count = job.work.batch.count();
  kernel::Launch launch{.work = job.work, .end = count};
  if (choice.route == Route::memory) {
    const MemoryPlan plan = furnish(job, choice, launch);
    return kernel.launch(plan.blocks + plan.helpers, threads, plan.shared_bytes, stream_, &launch);
  }
  choose_transfers(job, prepared.layout.config, launch);
  const Long most_blocks = problem.regime == tuning::Regime::mixed
                               ? gathering_blocks(job, choice.teams, prepared.layout.resident_blocks, info_)
                               : INT_MAX;
  const Long most_matrices = (Long{1} << 30) * choice.teams;
  for (; launch.first < count; launch.first = launch.end) {
    launch.end = std::min(count, launch.first + most_matrices);
    const auto blocks =
        unsigned(std::min((launch.end - launch.first + choice.teams - 1) / choice.teams, most_blocks));
    kernel.launch(blocks, threads, prepared.layout.shared_bytes, stream_, &launch);
  }
}

std::string Backend::describe(const Job& job) {
  const auto [choice, origin] = decide(job, info_);
  const std::string way =
      choice.route == Route::vendor ? plan_by_vendor(job, *this, device_) : tuning::to_string(choice);
  if (choice.route == Route::memory) {
    kernel::Launch launch;
    furnish(job, choice, launch);
  }
  return "sm_" + std::to_string(info_.arch) + ", " + way + " (" + origin + ")";
}

}  // namespace manymat::cuda
