#include "cpu/lapack.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "cpu/grain.hpp"
#include "cpu/lapack/adapter.hpp"
#include "cpu/threads.hpp"

namespace manymat::cpu {
namespace {

using lapack::Adapter;

const Adapter* find_adapter(const char* program) {
  for (const auto& list :
       {lapack::cholesky_adapters, lapack::lu_adapters, lapack::orthogonal_adapters, lapack::product_adapters,
        lapack::singular_adapters, lapack::eig_adapters, lapack::function_adapters})
    for (const Adapter& adapter : list)
      if (std::strcmp(adapter.program, program) == 0) return &adapter;
  return nullptr;
}

// A call asks several times, so each thread keeps its last answer.
const Adapter* adapter_for(const Job& job) {
  thread_local std::pair<const ProgramInfo*, const Adapter*> last;
  if (last.first != job.program) last = {job.program, find_adapter(job.program->traits.name)};
  return last.second;
}

// The order from which LAPACK is the quicker for this batch. It does not depend on the number of threads, or
// the bits would.
double crossover_for(const Adapter& adapter, const Job& job) {
  constexpr int groups_to_share = 8;
  const InstructionSet& set = instruction_set();
  const double groups = double(job.work.batch.count()) / set.lanes(job.type);
  double crossover = adapter.crossover[int(job.type)] * (&set == &baseline() ? adapter.baseline_share : 1);
  if (groups >= groups_to_share) return crossover;
  // LAPACK can give each matrix a thread, which a small lead of the lanes does not make up for.
  crossover = std::min(crossover, is_double(job.type) ? 64.0 : 96.0);
  // Empty lanes cost as much as full ones, and the lead grows more slowly than the order falls.
  const double filled = groups / std::ceil(groups);
  return crossover * filled * std::sqrt(filled);
}

double volume_of(const Job& job) {
  const auto [m, n, k] = job.work.dims;
  return double(m) * n * std::max(std::min(m, n), k);
}

// A smaller factorisation wakes them so often that it is quicker on one.
bool gains_from_blas_threads(const Job& job) {
  return is_product(job.program->traits) || volume_of(job) >= 256.0 * 256 * 256;
}

// Whether BLAS's threads, within one matrix, do better than ours would across this many.
bool goes_in_turn(const Job& job, Long count, int threads) {
  // From here on they are at least half as good.
  constexpr double least_shared_volume = 512.0 * 512 * 512;
  return job.work.batch.count() == 1 || (2 * count <= threads && volume_of(job) >= least_shared_volume);
}

// OpenBLAS has buffers for only so many callers, and complains about more.
constexpr int most_callers = 48;

}  // namespace

// Rows in vectors have no lanes to fill, and nothing to pack while B stays in the cache. BLAS does not pack
// for one row either, nor with AVX-512 for any small product.
bool is_quicker_by_rows(const Job& job) {
  const InstructionSet& set = instruction_set();
  if (!set.goes_by_rows(job)) return false;
  const auto [m, n, k] = job.work.dims;
  const Long b_bytes = Long{n} * k * size_of(job.type);
  if (n <= 16 && m <= 16) return true;
  if (m == 1) return b_bytes <= 16 << 10 || k * size_of(job.type) <= 2 * set.vector_bytes;
  if (set.vector_bytes != 32) return std::max({m, n, k}) <= lane_piece && job.type != Type::float64;
  return b_bytes <= (m <= 16 ? 4 << 20 : 384 << 10) && (m <= 64 || n <= 32);
}

bool prefers_lapack(const Job& job) {
  const kernel::Work& work = job.work;
  const Operand& a = work.inputs[0];
  if (std::max(a.rows, a.columns) <= 16 || a.rows == 0 || a.columns == 0) return false;
  // With alpha zero BLAS reads neither factor, and so would lose a NaN.
  if (float(work.options.alpha[0]) == 0 && float(work.options.alpha[1]) == 0) return false;
  const Adapter* const adapter = adapter_for(job);
  if (adapter == nullptr || is_quicker_by_rows(job)) return false;
  const int pieces = adapter->repeats_work ? kernel::ceil_div(work.inputs[1].columns, lane_piece) : 1;
  // A row times a matrix is as large as the matrix.
  const int rows = is_product(job.program->traits) && a.rows == 1 ? work.inputs[1].columns : a.rows;
  const double order = std::sqrt(double(rows) * a.columns) * std::max(pieces, 1);
  return order >= crossover_for(*adapter, job) && lapack::library() != nullptr;
}

LapackThreads::LapackThreads(const Job& job, Long count, int threads)
    : callers_(goes_in_turn(job, count, threads) ? 1 : std::min(threads, most_callers)),
      limit_(callers_ == 1 && gains_from_blas_threads(job) ? threads : 1) {}

void run_with_lapack(const Job& job, Long first, Long end) { adapter_for(job)->run(job, first, end); }

void run_all_with_lapack(const Job& job, int threads) {
  const auto run = [&](Long start, Long count) {
    if (count == 0) return;
    const LapackThreads shared(job, count, threads);
    // Longer runs reuse their buffers.
    parallel_for(count, std::max(grain_of(job), count / (8 * threads)), shared.callers(),
                 [&](Long first, Long end) { run_with_lapack(job, start + first, start + end); });
  };
  // A last round of large matrices would leave most threads idle.
  const Long count = job.work.batch.count(), rest = count % threads;
  const Long apart = goes_in_turn(job, rest, threads) ? rest : 0;
  run(0, count - apart);
  run(count - apart, apart);
}

}  // namespace manymat::cpu
