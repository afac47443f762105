#include "cuda/solver/solver.hpp"

#include <algorithm>

#include "cuda/solver/kernels.hpp"
#include "cuda/solver/schedule.hpp"
#include "cuda/solver/spectral.hpp"
#include "support/files.hpp"

namespace manymat::cuda::solver {
namespace {

using kernel::vendor::block_threads;
using kernel::vendor::strips_in;
using kernel::vendor::Tasks;

// cuSOLVER has no setting that overrules this variable.
bool may_use_tf32() {
  static const std::string setting = environment("NVIDIA_TF32_OVERRIDE");
  return !setting.empty() && setting != "0";
}

class Runner {
 public:
  Runner(const Schedule& schedule, Type type, int device, Stream stream)
      : schedule_(schedule),
        round_(schedule.round),
        kernel_(kernel_for(Family::direct, type, device)),
        stream_(stream),
        routines_(device, stream, type, schedule.scratch) {}

  void run() {
    const Long count = round_.matrices.count();
    for (; round_.first_matrix < count; round_.first_matrix += round_.count) {
      round_.count = int(std::min<Long>(round_.count, count - round_.first_matrix));
      round_.first_repeat = 0;
      round_.side_columns = schedule_.round.side_columns;
      round_.recipe = schedule_.round.recipe;
      if (round_.recipe.sides == Sides::none)
        factorise();
      else
        solve();
    }
  }

 private:
  void factorise() {
    const kernel::Work& work = round_.work;
    launch({.matrix = strips_in(round_.factor_columns)});
    routines_.factorise(round_);
    launch({.result = strips_in(work.outputs[0].columns)});
    if (round_.recipe.result != Result::r || work.dims.k == 0) return;
    routines_.form_q(round_);
    round_.recipe.result = Result::q;
    launch({.result = strips_in(work.dims.k)});
  }

  void solve() {
    const Recipe& recipe = round_.recipe;
    const Dims dims = round_.work.dims;
    const int order =
        recipe.has_interchanges ? kernel::ceil_div(dims.n, kernel::vendor::rows_ordered_by_block) : 0;
    const bool finds_order = recipe.factorisation == Factorisation::lu;
    const bool sides_wait = recipe.sides == Sides::given && (recipe.scales_sides || recipe.permutes_sides());
    launch({.matrix = strips_in(dims.n),
            .order = finds_order ? 0 : order,
            .sides = sides_wait ? 0 : strips_in(round_.side_columns)});
    routines_.factorise(round_);
    if (finds_order) launch({.order = order});

    const Long repeats = round_.repeats.count();
    for (; round_.first_repeat < repeats; round_.first_repeat += schedule_.repeats_in_round) {
      if (recipe.sides == Sides::given)
        round_.side_columns =
            int(std::min(schedule_.repeats_in_round, repeats - round_.first_repeat) * dims.k);
      if (sides_wait || round_.first_repeat > 0) launch({.sides = strips_in(round_.side_columns)});
      routines_.substitute(round_, schedule_.procedure);
      if (recipe.result == Result::hermitian) routines_.multiply_by_adjoint(round_);
      launch({.result = strips_in(round_.side_columns)});
    }
  }

  void launch(Tasks tasks) {
    round_.tasks = tasks;
    kernel_.launch(round_.count * tasks.total(), block_threads, shared_bytes, stream_, &round_);
  }

  const Schedule& schedule_;
  Round round_;
  const Kernel& kernel_;
  Stream stream_;
  Routines routines_;
};

}  // namespace

bool can_run(const Job& job, int device) {
  // Entries and workspace are counted in 32 bits, and the workspace is a little more than a matrix.
  constexpr Long most_entries = 2'000'000'000;
  const auto [m, n, k] = job.work.dims;
  const auto is_empty = [](const Operand& x) { return x.data != nullptr && (x.rows == 0 || x.columns == 0); };
  if (job.work.sizes.data != nullptr || std::ranges::any_of(job.work.inputs, is_empty) ||
      (!is_double(job.type) && may_use_tf32()) || cublas(device) == nullptr)
    return false;
  const Cusolver* const api = cusolver(device);
  if (api == nullptr) return false;
  return spectrum_of(job) ? can_decompose(job, *api) : (m + Long{16}) * (Long{n} + k) <= most_entries;
}

void run(const Job& job, manymat::Backend& backend, int device, Stream stream) {
  if (spectrum_of(job)) return run_spectral(job, backend, device, stream);
  const Schedule made = schedule(job, backend, device);
  Runner(made, job.type, device, stream).run();
}

std::string plan(const Job& job, manymat::Backend& backend, int device) {
  if (spectrum_of(job)) {
    schedule_spectral(job, backend, device);
    return "cuSOLVER, which may wait for the GPU";
  }
  const Recipe recipe = schedule(job, backend, device).procedure.recipe;
  if (recipe.factorisation == Factorisation::none) return "cuBLAS";
  return recipe.sides == Sides::none ? "cuSOLVER" : "cuSOLVER and cuBLAS";
}

KernelSource kernel_source(const Job& job, const DeviceInfo& device) {
  return kernel_source(spectrum_of(job) ? Family::spectral : Family::direct, type_for_solver(job, device));
}

}  // namespace manymat::cuda::solver
