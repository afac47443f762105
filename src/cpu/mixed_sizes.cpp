#include "cpu/mixed_sizes.hpp"

#include <optional>
#include <span>

#include "cpu/fill.hpp"
#include "cpu/grain.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/interruption.hpp"
#include "cpu/lapack.hpp"
#include "cpu/threads.hpp"
#include "job/reshape.hpp"

namespace manymat::cpu {
namespace {

// Entries of one size, which one thread takes. Those out of range have the size -1.
struct Task {
  int size;
  std::span<const Long> entries;
  bool uses_lapack;
};

// The job for leading blocks of this size. With nothing to read it is 1 x 1, and keeps its sizes.
Job cut_to(Job job, int size) {
  kernel::Work& work = job.work;
  const int n = std::max(size, 1);
  const auto slots = [&] { return job.program->slots(work.dims, job.variant); };
  const bool has_sides = std::ranges::count(slots().at, kernel::Sized::rows, &kernel::Slot::sized) != 0;
  work.dims = {n, n, has_sides ? work.dims.k : std::min(work.dims.k, n)};
  if (size > 0) work.sizes = {};
  for (const kernel::Slot& slot : slots().at) {
    const auto cut = [&](Operand& operand) {
      operand.rows = std::min(operand.rows, slot.rows);
      operand.columns = std::min(operand.columns, slot.columns);
    };
    if (slot.input != kernel::none) cut(work.inputs[slot.input]);
    if (slot.output != kernel::none) cut(work.outputs[slot.output]);
  }
  return job;
}

// Makes these entries the whole batch, through the pointers that it gives.
std::vector<char*> gather(kernel::Work& work, std::span<const Long> entries) {
  std::size_t operands = 0;
  each_operand(work, [&](const Operand& operand) { operands += operand.data != nullptr; });
  std::vector<char*> pointers(operands * entries.size());
  char** next = pointers.data();
  each_operand(work, [&](Operand& operand) {
    if (operand.data == nullptr) return;
    char* const list = reinterpret_cast<char*>(next);
    for (const Long entry : entries) *next++ = kernel::locate(operand, work.batch, entry);
    operand.data = list;
    operand.batch_strides[0] = sizeof(char*);
    operand.pointer_axes = 1;
    operand.offset = 0;
  });
  work.batch = {1, {std::ssize(entries)}};
  return pointers;
}

void run_task(const Job& whole, const Task& task) {
  Interruption::checkpoint();
  Job job = cut_to(whole, task.size);
  const std::vector<char*> pointers = gather(job.work, task.entries);
  const Long count = std::ssize(task.entries);
  task.uses_lapack ? run_with_lapack(job, 0, count) : run_in_lanes(instruction_set(), job, 0, count);
  for (const kernel::Slot& slot : job.program->slots(job.work.dims, job.variant).at) {
    if (!slot.is_sealed() || job.work.outputs[slot.output].data == nullptr) continue;
    const Operand& block = job.work.outputs[slot.output];
    for (Long i = 0; i < count; ++i)
      fill_outside(whole.work.outputs[slot.output], kernel::locate(block, job.work.batch, i),
                   {block.rows, block.columns}, task.size < 0 ? Filling::nan : Filling::zero);
  }
}

}  // namespace

bool goes_by_size(const Job& job) { return job.work.sizes.data != nullptr && job.work.dims.n > 16; }

void run_by_size(const Job& job, int threads) {
  // Padding takes time that grain_of() does not see.
  constexpr Long most_entries = 64;
  const Long count = job.work.batch.count();
  const int slot = job.work.dims.n;
  std::vector<std::vector<Long>> shortfalls(slot + 2);  // the largest first, so that threads end together
  for (Long entry = 0; entry < count; ++entry)
    shortfalls[slot - kernel::size_at(job.work, entry)].push_back(entry);

  std::vector<Task> tasks;
  for (int size = slot; size >= -1; --size) {
    const std::span<const Long> entries = shortfalls[slot - size];
    if (entries.empty()) continue;
    Job uniform = cut_to(job, size);
    // Not by the true count, or a matrix's bits would depend on its neighbours' sizes. Whole slots go as
    // without `sizes=`.
    uniform.work.batch = {1, {size == slot ? count : std::max<Long>(count / slot, 1)}};
    const bool uses_lapack = prefers_lapack(uniform);
    const Long grain =
        std::min(most_entries, grain_of(uniform, uses_lapack ? 1 : instruction_set().lanes(job.type)));
    for (Long first = 0; first < std::ssize(entries); first += grain)
      tasks.push_back(
          {size, entries.subspan(first, std::min(grain, std::ssize(entries) - first)), uses_lapack});
  }

  std::optional<LapackThreads> shared;
  if (const auto found = std::ranges::find(tasks, true, &Task::uses_lapack); found != tasks.end())
    threads = shared.emplace(cut_to(job, found->size), count, threads).callers();
  parallel_for(std::ssize(tasks), 1, count <= grain_of(job) ? 1 : threads, [&](Long first, Long end) {
    for (; first < end; ++first) run_task(job, tasks[first]);
  });
}

}  // namespace manymat::cpu
