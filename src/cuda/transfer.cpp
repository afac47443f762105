#include "cuda/transfer.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "job/reshape.hpp"
#include "manymat/gpu/spectral_room.hpp"
#include "tuning/panels.hpp"

namespace manymat::cuda {
namespace {

using kernel::Access;
using kernel::Fastest;
using kernel::none;
using kernel::Slot;
using kernel::vector_bytes;

constexpr int line_bytes = 128;

// Whether every matrix starts on a multiple of `bytes`. Behind pointers only a real number's own size is
// sure.
bool matrices_are_aligned(const Operand& operand, const kernel::Batch& batch, int bytes) {
  if (operand.pointer_axes != 0) return bytes <= size_of(real_type(operand.type));
  auto bits = reinterpret_cast<std::uintptr_t>(operand.data);
  for (int axis = 0; axis < batch.rank; ++axis) bits |= operand.batch_strides[axis];
  return bits % bytes == 0;
}

bool entries_are_aligned(const Operand& operand, const kernel::Batch& batch) {
  const int bytes = size_of(operand.type);
  return matrices_are_aligned(operand, batch, bytes) &&
         (operand.row_stride | operand.column_stride) % bytes == 0;
}

Fastest fastest_index(const Operand& operand, const kernel::Batch& batch, int teams) {
  const auto distance = [](Long stride, Long extent) {
    return extent > 1 && stride != 0 ? std::abs(stride) : INT64_MAX;
  };
  const Long column = distance(operand.column_stride, operand.columns),
             row = distance(operand.row_stride, operand.rows);
  const Long matrix = distance(operand.batch_strides[batch.rank - 1], operand.pointer_axes == 0 ? teams : 1);
  return matrix < std::min(row, column) ? Fastest::matrix : row < column ? Fastest::row : Fastest::column;
}

// `is_raw` says that no sign changes on the way, and `is_whole` that `sizes=` hides nothing.
Access access_to(const Operand& operand, const kernel::Batch& batch, const Slot& slot,
                 kernel::Placement place, Type type, const kernel::Config& config, bool is_raw,
                 bool is_whole) {
  const int bytes = size_of(type), stored = size_of(operand.type);
  const bool has_full_rows = is_whole && is_packed(operand) && operand.columns == slot.columns;
  const bool is_one_run =
      !config.gathers && has_full_rows && operand.rows == slot.rows &&
      kernel::is_evenly_spaced(operand, batch) &&
      (batch.shape[0] == 1 || operand.batch_strides[0] == Long{slot.rows} * slot.columns * stored) &&
      reinterpret_cast<std::uintptr_t>(operand.data) % vector_bytes == 0 &&
      kernel::has_block_vectors(slot, place, bytes, config.teams);
  if (!is_raw) return Access::converted;
  if (is_one_run && type == Type::float32 && stored == 2) return Access::packed_halves;
  if (operand.type != type || !entries_are_aligned(operand, batch)) return Access::converted;
  if (is_one_run) return Access::packed;

  const bool rows_are_vectors = has_packed_rows(operand) && slot.columns * bytes % vector_bytes == 0 &&
                                (Long{operand.columns} * bytes | operand.row_stride) % vector_bytes == 0;
  const bool matrix_is_vectors = has_full_rows && place.pitch == slot.columns &&
                                 Long{operand.rows} * operand.columns * bytes % vector_bytes == 0;
  return (rows_are_vectors || matrix_is_vectors) && kernel::has_vectors(slot, place, bytes) &&
                 matrices_are_aligned(operand, batch, vector_bytes)
             ? Access::vectors
             : Access::entries;
}

// Whether a kernel in memory can take the operand as a Grid.
bool is_grid(const Job& job, const Operand& operand, const Slot& slot) {
  return operand.data != nullptr && operand.type == type_of(slot.element, job.type) && !operand.negate &&
         (has_packed_rows(operand) || has_packed_rows(transposed(operand))) &&
         entries_are_aligned(operand, job.work.batch) &&
         std::max(std::abs(operand.row_stride), std::abs(operand.column_stride)) / size_of(operand.type) <=
             INT_MAX;
}

// Panels read a factor in either order and as its conjugate. Everything else needs plain rows.
bool can_host(const Job& job, const Operand& operand, const Slot& slot, bool is_factor = false) {
  return is_grid(job, operand, slot) && operand.rows == slot.rows && operand.columns == slot.columns &&
         (is_factor || (has_packed_rows(operand) && !operand.conjugate));
}

bool has_vector_rows(const Job& job, const Operand& operand) {
  return operand.row_stride % vector_bytes == 0 &&
         matrices_are_aligned(operand, job.work.batch, vector_bytes);
}

// The elements that a form by panels needs for its corners, its products with a span, or its columns' flags.
Long spare_elements(const Job& job, Long span) {
  const Dims dims = job.work.dims;
  if (job.program->traits.sums_columns) return span * (span + dims.n + dims.k + vector_bytes);
  return job.program->traits.inverts ? 2 * span * span : dims.k;
}

// Least squares decomposes only the triangle that QR leaves.
kernel::SpectralRoom spectral_room(const Job& job, const tuning::Choice& choice) {
  const Dims dims = job.work.dims;
  return {job.program->traits.sums_columns ? Dims{dims.n, dims.n, 0} : dims,
          {choice.panel, choice.span},
          size_of(job.type)};
}

// Divide and conquer builds real vectors in two matrices.
Long spectral_elements(const Job& job, const tuning::Choice& choice) {
  const bool needs_real =
      !job.program->traits.bulges && (job.work.dims.k > 0 || job.program->traits.sums_columns);
  return spectral_room(job, choice).all_matrices(needs_real ? 2 : 0, is_complex(job.type));
}

}  // namespace

void choose_transfers(const Job& job, const kernel::Config& config, kernel::Launch& launch) {
  const kernel::Work& work = job.work;
  const kernel::Slots slots = job.program->slots(config.extents, job.variant);
  for (int number = 0; number < slots.count(); ++number) {
    const Slot& slot = slots.at[number];
    const auto transfer = [&](const Operand& operand, bool is_raw, bool is_whole) {
      return kernel::Transfer{
          access_to(operand, work.batch, slot, config.slots[number], type_of(slot.element, job.type), config,
                    is_raw && !operand.negate, is_whole),
          fastest_index(operand, work.batch, config.teams)};
    };
    if (slot.input != none)
      launch.loads[slot.input] = transfer(work.inputs[slot.input], true, work.sizes.data == nullptr);
    if (slot.output != none)
      launch.stores[slot.output] =
          transfer(work.outputs[slot.output], !work.outputs[slot.output].conjugate, true);
  }
}

MemoryPlan choose_residences(const Job& job, const tuning::Choice& choice, const DeviceInfo& device,
                             kernel::Launch& launch) {
  using Kind = kernel::Residence::Kind;
  const kernel::Work& work = job.work;
  const int threads = choice.p * choice.q, element = size_of(job.type);
  const tuning::Problem problem = tuning::problem_of(job, device);
  const bool by_panels = choice.method == tuning::Method::blocked;
  Long shared = sizeof(kernel::DirectoryEntry), workspace = 0, room = device.shared_per_block,
       most_shared = room;
  const kernel::Panels panels = by_panels ? tuning::plan_panels(problem, choice, device) : kernel::Panels{};
  if (by_panels) {
    shared += kernel::StageLayout{element}.bytes(panels);
    // Products live on the cache, which has what shared memory leaves.
    most_shared = std::max(work.dims.m, work.dims.n) * Long{job.program->traits.bulges ? 5 : 2} * element;
  }
  const auto fits = [&](Long bytes) { return bytes <= most_shared && shared + bytes + vector_bytes <= room; };
  // Up to 64, the direct methods promise to do without a workspace.
  const bool is_spectral = tuning::is_spectral(job.program->traits);
  const bool is_small = std::max(work.dims.m, work.dims.n) <= 64 && !(by_panels && is_spectral);
  const auto place = [&](Long bytes, int pitch = 0, bool must_be_shared = false) {
    const bool is_shared =
        must_be_shared || fits(bytes) || (is_small && shared + bytes + vector_bytes <= room);
    const Long unit = is_shared ? vector_bytes : line_bytes;
    Long& used = is_shared ? shared : workspace;
    return kernel::Residence{is_shared ? Kind::shared : Kind::workspace,
                             std::exchange(used, used + (bytes + unit - 1) / unit * unit), pitch};
  };
  const bool condenses = by_panels && job.program->traits.condenses;
  if (condenses)
    launch.vectors = place(spectral_room(job, choice).all_vectors() * element, 0, panels.shares_vectors);
  const Long longest = job.program->traits.posts_columns || job.program->traits.reorders_rows
                           ? std::max(work.dims.m, work.dims.n)
                           : 0;
  launch.board = place(longest * element);
  launch.tags = place(longest * Long{sizeof(int)});

  launch.spare = place(std::max(by_panels ? spare_elements(job, choice.span) : 0,
                                condenses ? spectral_elements(job, choice) : 0) *
                       element);

  // The small slots come last in a program, and should be the ones to get shared memory.
  const kernel::Slots slots = job.program->slots(work.dims, job.variant);
  for (int number = slots.count() - 1; number >= 0; --number) {
    const Slot& slot = slots.at[number];
    const int entry = size_of(type_of(slot.element, job.type));
    const auto access = [&](const Operand& operand) {
      return is_grid(job, operand, slot) ? Access::entries : Access::converted;
    };
    if (slot.input != none) launch.loads[slot.input].access = access(work.inputs[slot.input]);
    if (slot.output != none && !work.outputs[slot.output].conjugate)
      launch.stores[slot.output].access = access(work.outputs[slot.output]);
    const bool is_large = !fits(Long{slot.rows} * slot.columns * entry),
               is_padded = by_panels && is_large && slot.columns > 16;
    // An inverse passes over its matrix so often that aligned rows are worth a copy at the end.
    const bool wants_vectors =
        is_padded && !is_small && job.program->traits.inverts && work.sizes.data == nullptr;
    if (is_large && slot.output != none && can_host(job, work.outputs[slot.output], slot) &&
        (!wants_vectors || has_vector_rows(job, work.outputs[slot.output]))) {
      launch.slots[number] = {Kind::output, 0, int(work.outputs[slot.output].row_stride / entry)};
    } else if (is_large && slot.read_only && (by_panels || work.sizes.data == nullptr) &&
               can_host(job, work.inputs[slot.input], slot, by_panels)) {
      launch.slots[number] = {Kind::input, 0, int(work.inputs[slot.input].row_stride / entry)};
    } else {
      const int pitch = is_padded ? kernel::round_up(slot.columns, 32 / entry) : slot.columns;
      launch.slots[number] = place(Long{slot.rows} * pitch * entry, pitch);
    }
  }
  launch.workspace_per_block = workspace;

  const Long most_workspace = Long{1} << (by_panels && std::min(work.dims.m, work.dims.n) > 64 ? 30 : 28);
  const Long resident =
      std::clamp<Long>(device.shared_per_multiprocessor / (shared + 1024), 1,
                       by_panels ? 512 / threads : std::min(device.threads_per_multiprocessor / threads, 4));
  // Without a workspace the card may deal the matrices out as blocks finish.
  const Long most_blocks =
      workspace == 0 ? INT_MAX
                     : std::clamp<Long>(most_workspace / workspace, 1, resident * device.multiprocessors);
  MemoryPlan plan{int(shared), int(std::min(work.batch.count(), most_blocks))};
  launch.seats = plan.blocks;
  if (by_panels && tuning::wants_crew(problem))
    plan.helpers = plan.blocks * std::min(std::max(device.multiprocessors / plan.blocks - 1, 0),
                                          std::max(work.dims.m, work.dims.n) / 32);
  return plan;
}

}  // namespace manymat::cuda
