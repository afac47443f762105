#include "cuda/solver/spectral.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "cuda/solver/kernels.hpp"

namespace manymat::cuda::solver {
namespace {

using abi::BlasView;
using abi::Half;
using kernel::vendor::Arrays;
using kernel::vendor::block_threads;
using kernel::vendor::Notes;
using kernel::vendor::Source;
using kernel::vendor::Step;

class Runner {
 public:
  Runner(const SpectralSchedule& schedule, Type type, int device, Stream stream)
      : schedule_(schedule),
        round_(schedule.round),
        api_(*cusolver(device)),
        kernel_(kernel_for(Family::spectral, type, device)),
        type_(type),
        stream_(stream),
        routines_(device, stream, type, schedule.scratch) {
    routines_.pin(std::max(schedule.of_one.on_host, schedule.of_all.on_host));
  }

  void run() {
    const Long count = round_.work.batch.count();
    for (; round_.first_matrix < count; round_.first_matrix += round_.count) {
      round_.count = int(std::min<Long>(round_.count, count - round_.first_matrix));
      prepare();
      if (const std::vector<int> doubtful = attempt(); !doubtful.empty()) redo(doubtful);
      finish();
    }
  }

 private:
  void prepare() {
    for (const Arrays each : {round_.notes, round_.outcomes, round_.shifts})
      fill_zero(each.data, round_.count * each.stride, stream_);
    take_in(Source::matrix);
    if (round_.spectrum != Spectrum::pencil) return;
    take_in(Source::metric);
    routines_.factorise(round_);
    routines_.substitute(
        round_, {.substitutions = {Substitution{Half::lower}, Substitution{.half = Half::lower,
                                                                           .view = BlasView::adjoint,
                                                                           .side = abi::Side::right}}});
    take_in(Source::reduced);
  }

  void take_in(Source source) {
    round_.source = source;
    launch(Step::measure);
    launch(Step::copy);
  }

  // Runs the fastest routine, and gives the matrices whose answers cannot be trusted.
  std::vector<int> attempt() {
    const int count = round_.count;
    const auto [m, n, k] = round_.work.dims;
    const bool is_batched = schedule_.first == Routine::syev_batched;
    std::vector<Answer> answers(is_batched ? 1 : count);
    routines_.in_threads(int(answers.size()), [&](int matrix, const Lane& lane, void* scratch) {
      answers[matrix] = decompose(api_, part(schedule_.first, matrix, round_.copies, round_.vectors), lane,
                                  scratch, is_batched ? schedule_.of_all : schedule_.of_one);
      if (!has_broken_down(answers[matrix])) check(answers[matrix].result, "decompose");
    });
    if (k != 0 && round_.spectrum == Spectrum::general)
      routines_.multiply(count, {n, n, n}, {round_.originals, n}, {round_.vectors, n}, {round_.products, n});
    else if (k != 0)
      routines_.multiply(count, {n, n, m}, {round_.vectors, m, BlasView::adjoint}, {round_.vectors, m},
                         {round_.products, m});
    launch(Step::doubt);

    const std::vector<Notes> notes = fetch<Notes>(round_.notes);
    const std::vector<int> outcomes = fetch<int>(round_.outcomes);
    // The matrix is near 1, so up to this a perturbation is no more than rounding.
    const double eps = round_.epsilon();
    std::vector<int> doubtful;
    for (int matrix = 0; matrix < count; ++matrix) {
      const Answer& answer = answers[is_batched ? 0 : matrix];
      if (has_broken_down(answer) || !(std::abs(answer.perturbation) <= eps) || outcomes[matrix] != 0 ||
          notes[matrix].error > notes[matrix].allowance) {
        doubtful.push_back(matrix);
        if (logging())
          log("cuSOLVER's answer is in doubt: outcome " + std::to_string(outcomes[matrix]) +
              ", perturbation " + std::to_string(answer.perturbation / eps) + " eps, error over allowance " +
              std::to_string(std::bit_cast<float>(notes[matrix].error) /
                             std::bit_cast<float>(notes[matrix].allowance)));
      }
    }
    return doubtful;
  }

  // How some routines say that an iteration failed.
  static bool has_broken_down(const Answer& answer) {
    return answer.result == abi::SolverResult::internal_error ||
           answer.result == abi::SolverResult::execution_failed;
  }

  // The SVD goes to the slower routine. An eigenproblem becomes that of Qᴴ A Q for a dense unitary Q. Its
  // rows and columns are alike in size, so geev's balancing, which has no switch, finds nothing to spoil.
  void redo(const std::vector<int>& doubtful) {
    if (logging())
      log("cuSOLVER decomposes " + std::to_string(doubtful.size()) + " of " + std::to_string(round_.count) +
          " matrices again");
    const int n = round_.work.dims.n;
    const auto multiply = [&](int matrix, Arrays a, BlasView view, Arrays b, Arrays product) {
      routines_.multiply(1, {n, n, n}, {a.from(matrix), n, view}, {b.from(matrix), n},
                         {product.from(matrix), n});
    };
    const bool mixes = !round_.is_singular();
    if (mixes) {
      make_mixer(round_.outcomes.from(doubtful.front()));
      for (const int matrix : doubtful) {
        multiply(matrix, round_.originals, BlasView::plain, round_.mixer, round_.products);
        multiply(matrix, round_.mixer, BlasView::adjoint, round_.products, round_.originals);
      }
    }
    const Arrays vectors = !mixes                  ? round_.vectors
                           : round_.is_hermitian() ? round_.originals
                                                   : round_.products;
    routines_.in_threads(int(doubtful.size()), [&](int turn, const Lane& lane, void* scratch) {
      const Decomposition again = part(schedule_.second, doubtful[turn], round_.originals, vectors);
      check(decompose(api_, again, lane, scratch, schedule_.of_one).result, "decompose");
    });
    if (!round_.has_vectors()) return;
    for (const int matrix : doubtful)
      mixes ? multiply(matrix, round_.mixer, BlasView::plain, vectors, round_.vectors)
            : launch(Step::adjoin, matrix, 1);
  }

  void make_mixer(Arrays spare_info) {
    launch(Step::draw, 0, 1);
    Round one = round_;
    one.count = 1;
    one.recipe.factorisation = Factorisation::qr;
    one.work.dims.k = one.work.dims.n;
    one.factors = round_.mixer;
    one.infos = spare_info;
    routines_.factorise(one);
    routines_.form_q(one);
  }

  void finish() {
    const auto [m, n, k] = round_.work.dims;
    if (round_.spectrum == Spectrum::pencil && k != 0)
      routines_.substitute(round_, {.substitutions = {Substitution{Half::lower, BlasView::adjoint}}});
    launch(Step::inspect);
    if (round_.spectrum == Spectrum::pseudo_inverse) {
      launch(Step::invert);
      routines_.multiply(round_.count, {m, n, n}, {round_.vectors, m}, {round_.right, n, BlasView::adjoint},
                         {round_.products, m});
    }
    launch(Step::write);
  }

  Decomposition part(Routine routine, int matrix, Arrays matrices, Arrays vectors) const {
    return {.routine = routine,
            .type = type_,
            .dims = round_.work.dims,
            .count = round_.count,
            .matrix = matrices.of(matrix),
            .values = round_.values.of(matrix),
            .vectors = vectors.of(matrix),
            .right = round_.right.of(matrix),
            .outcome = round_.outcomes.of<int>(matrix)};
  }

  template <class T>
  std::vector<T> fetch(Arrays arrays) const {
    std::vector<T> copy(round_.count);
    copy_to_host(copy.data(), arrays.data, copy.size() * sizeof(T), stream_);
    return copy;
  }

  void launch(Step step) { launch(step, 0, round_.count); }

  void launch(Step step, int first, int count) {
    const Dims dims = round_.work.dims;
    const int columns = step == Step::inspect || step == Step::write ? std::max(dims.n, dims.k) : dims.n;
    round_.step = step;
    round_.first_launched = first;
    round_.blocks = step == Step::inspect || step == Step::doubt
                        ? kernel::ceil_div(columns, kernel::vendor::columns_in_block)
                        : kernel::vendor::strips_in(columns);
    kernel_.launch(count * round_.blocks, block_threads, shared_bytes, stream_, &round_);
  }

  const SpectralSchedule& schedule_;
  SpectralRound round_;
  const Cusolver& api_;
  const Kernel& kernel_;
  Type type_;
  Stream stream_;
  Routines routines_;
};

}  // namespace

void run_spectral(const Job& job, manymat::Backend& backend, int device, Stream stream) {
  if (is_capturing(stream))
    throw std::runtime_error(
        std::string(job.program->traits.name) +
        ": these matrices go to cuSOLVER, which waits for the GPU, so the call cannot be "
        "captured in a graph. Make it outside the capture; explain() tells which calls wait.");
  const SpectralSchedule made = schedule_spectral(job, backend, device);
  Runner(made, made.type, device, stream).run();
}

}  // namespace manymat::cuda::solver
