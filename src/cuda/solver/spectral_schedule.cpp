#include "cuda/solver/spectral_schedule.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "cuda/solver/schedule.hpp"

namespace manymat::cuda::solver {
namespace {

using kernel::vendor::Arrays;

// cuSOLVER may ask for several times the matrices, so fewer go at once where it would take more than this.
constexpr Long most_scratch = Long{2} << 30;
constexpr Long most_batched = 1 << 14;  // syevBatched refuses about twice as many

// Sets the strides, and gives the arrays that each matrix has to itself.
auto size_arrays(SpectralRound& round, Type type) {
  const auto [m, n, k] = round.work.dims;
  const Long bytes = size_of(type), real = size_of(real_type(type)), index = sizeof(int);
  const Long columns = std::max(n, k);
  // The batched routine takes no stride.
  const auto spaced = [&](Long length) { return round.is_hermitian() ? length : aligned(length); };
  round.copies.stride = round.originals.stride = spaced(bytes * m * n);
  // gesvdp is given room for the vectors even where none are wanted.
  Arrays& other = round.is_hermitian() ? round.products : round.vectors;
  other.stride = spaced(bytes * m * columns);
  if (round.is_singular()) round.right.stride = aligned(bytes * n * n);
  round.values.stride = spaced((round.spectrum == Spectrum::general ? 2 : 1) * real * n);
  round.sources.stride = round.leaders.stride = index * columns;
  round.turns.stride = 2 * real * columns;
  round.outcomes.stride = index;
  round.notes.stride = sizeof(kernel::vendor::Notes);
  if (round.spectrum == Spectrum::pencil) {
    round.factors.stride = aligned(bytes * n * n);
    round.shifts.stride = index * n;
    round.infos.stride = index;
    round.factor_pointers.stride = round.side_pointers.stride = sizeof(void*);
  }
  return std::array{
      &round.copies,  &round.originals, &other,       &round.right,           &round.values,
      &round.sources, &round.leaders,   &round.turns, &round.outcomes,        &round.notes,
      &round.factors, &round.shifts,    &round.infos, &round.factor_pointers, &round.side_pointers};
}

// Shortens the rounds until the batched routine's workspace is moderate.
void fit_batched(SpectralSchedule& made, Type type, int device) {
  SpectralRound& round = made.round;
  const Long count = round.work.batch.count();
  for (; round.count > 1; round.count = even_round(count, round.count / 2)) {
    const auto ask = [&](Long matrices) {
      return needs_of({Routine::syev_batched, type, round.work.dims, int(matrices)}, device);
    };
    Needs needs = ask(round.count);
    if (count % round.count != 0) needs.cover(ask(count % round.count));
    if (Long(needs.on_device) > most_scratch) continue;
    made.first = Routine::syev_batched;
    made.of_all = needs;
    return;
  }
}

void size_lanes(SpectralSchedule& made, Type type, int device) {
  const SpectralRound& round = made.round;
  const int n = round.work.dims.n;
  made.of_one = needs_of({made.second, type, round.work.dims}, device);
  if (round.is_singular()) made.of_one.cover(needs_of({made.first, type, round.work.dims}, device));
  Routines::Scratch& scratch = made.scratch;
  if (!round.is_singular())
    scratch.length = std::max(scratch_length(device, type, Factorisation::qr, {n, n, n}, n),
                              scratch_length(device, type, round.recipe.factorisation, {n, n}, n));
  scratch.by_lane.stride =
      aligned(std::max({Long(made.of_one.on_device), Long{scratch.length} * size_of(type), Long{1}}));
  scratch.lanes =
      int(std::clamp<Long>(most_scratch / scratch.by_lane.stride, 1, std::min(round.count, most_lanes)));
}

}  // namespace

std::optional<Spectrum> spectrum_of(const Job& job) {
  const std::string_view name = job.program->traits.name;
  if (name == "eigh") return Spectrum::hermitian;
  if (name == "eigh_general") return Spectrum::pencil;
  if (name == "eig") return Spectrum::general;
  if (name == "svd" || name == "svdvals") return Spectrum::singular;
  if (name == "least_norm") return Spectrum::pseudo_inverse;
  return {};
}

Type type_for_solver(const Job& job, const DeviceInfo& device) {
  const bool widens = spectrum_of(job) >= Spectrum::singular && device.float64_slowdown <= 2;
  return !widens ? job.type : is_complex(job.type) ? Type::complex128 : Type::float64;
}

bool can_decompose(const Job& job, const Cusolver& api) {
  // Inside, even the 64-bit routines count a workspace of up to four matrices in 32 bits.
  constexpr Long most_entries = 500'000'000;
  const auto [m, n, k] = job.work.dims;
  if (Long{m} * std::max(n, k) > most_entries) return false;
  const std::optional<Spectrum> spectrum = spectrum_of(job);
  if (spectrum == Spectrum::pseudo_inverse) return job.variant != 0;  // or else it is a wide lstsq
  if (spectrum == Spectrum::general) return api.geev != nullptr;
  return spectrum == Spectrum::singular || job.work.batch.count() == 1 || api.syev_batched != nullptr;
}

SpectralSchedule schedule_spectral(const Job& job, manymat::Backend& backend, int device) {
  SpectralSchedule made;
  SpectralRound& round = made.round;
  round.work = job.work;
  round.is_single = !is_double(job.type);
  const Type type = made.type = type_for_solver(job, device_info(device));
  round.spectrum = spectrum_of(job).value_or(Spectrum::hermitian);
  const int n = round.side_columns = job.work.dims.n;
  round.pitch = job.work.dims.m;
  if (round.spectrum == Spectrum::pencil) round.recipe.factorisation = Factorisation::cholesky;
  if (round.spectrum == Spectrum::general) made.first = made.second = Routine::geev;
  if (round.is_singular()) made.first = Routine::gesvdp, made.second = Routine::gesvd;

  const auto arrays = size_arrays(round, type);
  const Long column = round.is_singular() ? 0 : Long{n} * size_of(type);
  const Long mixer_bytes = aligned(column * n), shared_bytes = mixer_bytes + aligned(column);
  round.count = even_round(job.work.batch.count(), std::min(room_for(arrays, shared_bytes), most_batched));
  if (round.is_hermitian()) fit_batched(made, type, device);
  size_lanes(made, type, device);

  const Long scratch_bytes =
      std::max(made.scratch.lanes * made.scratch.by_lane.stride, Long(made.of_all.on_device));
  round.mixer.data = take_arrays(backend, arrays, round.count, shared_bytes + scratch_bytes);
  round.reflectors.data = round.mixer.data + mixer_bytes;
  made.scratch.by_lane.data = round.mixer.data + shared_bytes;
  round.sides = (round.is_hermitian() ? round.vectors : round.products) = round.copies;
  return made;
}

}  // namespace manymat::cuda::solver
