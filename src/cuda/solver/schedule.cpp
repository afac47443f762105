#include "cuda/solver/schedule.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "job/reshape.hpp"

namespace manymat::cuda::solver {
namespace {

using kernel::vendor::Arrays;

constexpr Long most_bytes = Long{1} << 30;
constexpr Long most_matrices = 1 << 15;  // some batched kernels count them in 16 bits
constexpr Long alignment = Workspace::alignment;

Long padding_of(ArrayList arrays) { return Long(arrays.size() + 1) * alignment; }

Long bytes_of_one(ArrayList arrays) {
  Long bytes = 0;
  for (const Arrays* each : arrays) bytes += each->stride;
  return bytes;
}

void split_batch(Round& round) {
  const kernel::Work& work = round.work;
  const Operand* const interchanges = &work.inputs[round.recipe.sides_input - 1];  // or the matrix again
  round.matrices = round.repeats = work.batch;
  if (round.recipe.sides == Sides::given)
    round.matrices = distinct_entries(work.batch, {&work.inputs[0], interchanges});
  for (int axis = 0; axis < work.batch.rank; ++axis) round.repeats.shape[axis] /= round.matrices.shape[axis];
}

// Sets the strides, and gives the arrays.
auto size_arrays(Round& round, int bytes) {
  const Recipe& recipe = round.recipe;
  const Long column = Long{round.pitch} * bytes, n = round.work.dims.n, index = sizeof(int);
  const Long scalars = recipe.factorisation == Factorisation::qr ? n * bytes : 0;
  round.factors.stride = aligned(column * round.factor_columns);
  round.sides.stride = aligned(column * round.side_columns);
  round.products.stride = recipe.result == Result::hermitian ? round.sides.stride : 0;
  round.shifts.stride = index * n;
  round.side_shifts.stride = index * round.side_columns;
  round.pivots.stride = round.places.stride = aligned(index * n);
  round.reflectors.stride = round.phases.stride = aligned(scalars);
  round.infos.stride = index;
  round.factor_pointers.stride = round.side_pointers.stride = sizeof(void*);
  return std::array{&round.factors,     &round.sides,  &round.products,        &round.shifts,
                    &round.side_shifts, &round.pivots, &round.places,          &round.reflectors,
                    &round.phases,      &round.infos,  &round.factor_pointers, &round.side_pointers};
}

}  // namespace

Long aligned(Long bytes) { return (bytes + alignment - 1) / alignment * alignment; }

Long room_for(ArrayList arrays, Long other_bytes) {
  const Long left = most_bytes - padding_of(arrays) - other_bytes;
  return std::clamp<Long>(left / std::max<Long>(bytes_of_one(arrays), 1), 1, most_matrices);
}

int even_round(Long count, Long room) {
  const Long rounds = (count + room - 1) / room;
  return int((count + rounds - 1) / rounds);
}

char* take_arrays(manymat::Backend& backend, ArrayList arrays, int count, Long other_bytes) {
  char* next = backend.take_workspace(padding_of(arrays) + count * bytes_of_one(arrays) + other_bytes);
  next += -reinterpret_cast<std::uintptr_t>(next) % alignment;
  for (Arrays* each : arrays) each->data = std::exchange(next, next + aligned(count * each->stride));
  return next;
}

Schedule schedule(const Job& job, manymat::Backend& backend, int device) {
  Schedule made{.round{.work = job.work}};
  Round& round = made.round;
  made.procedure = procedure_for(job, round.work);
  const Recipe& recipe = round.recipe = made.procedure.recipe;
  split_batch(round);

  const auto [m, n, k] = round.work.dims;
  const int bytes = size_of(job.type);
  round.pitch = kernel::round_up(m, 16);
  round.factor_columns = recipe.factorisation == Factorisation::qr ? std::max(n, k) : n;
  if (recipe.sides == Sides::identity) round.side_columns = n;
  if (recipe.sides == Sides::given) {
    const Long of_one_entry = Long{round.pitch} * k * bytes;
    made.repeats_in_round = std::clamp<Long>(most_bytes / 4 / of_one_entry, 1, round.repeats.count());
    round.side_columns = int(made.repeats_in_round * k);
  }

  const auto arrays = size_arrays(round, bytes);
  round.count = even_round(round.matrices.count(), room_for(arrays, 0));

  Routines::Scratch& scratch = made.scratch;
  scratch.lanes = std::min(round.count, most_lanes);
  scratch.length = scratch_length(device, job.type, recipe.factorisation, round.work.dims, round.pitch);
  scratch.by_lane.stride = aligned(Long{scratch.length} * bytes);
  scratch.by_lane.data = take_arrays(backend, arrays, round.count, scratch.lanes * scratch.by_lane.stride);
  return made;
}

}  // namespace manymat::cuda::solver
