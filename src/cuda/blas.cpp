#include "cuda/blas.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <optional>
#include <utility>

#include "cuda/cublas.hpp"
#include "cuda/driver.hpp"
#include "job/reshape.hpp"

namespace manymat::cuda {
namespace {

using abi::BlasView;

// Some of cuBLAS's kernels count the batch in 16 bits. A round number keeps every piece aligned like the
// first.
constexpr Long most_matrices = 63 * 1024;

// An operand in cuBLAS's terms: a column-major matrix, and how to view it.
struct Stored {
  Operand operand;
  BlasView view;
  int pitch;
};

std::optional<int> column_major_pitch(const Operand& operand) {
  const int bytes = size_of(operand.type);
  const Long pitch = operand.columns > 1 ? operand.column_stride / bytes : operand.rows;
  if (!has_packed_rows(transposed(operand)) || pitch < operand.rows || pitch > INT_MAX) return {};
  return int(pitch);
}

std::optional<Stored> as_stored(const Operand& operand, const kernel::Batch& batch) {
  auto bits =
      Long(reinterpret_cast<std::uintptr_t>(operand.data)) | operand.row_stride | operand.column_stride;
  for (int axis = 0; axis < batch.rank; ++axis) bits |= operand.batch_strides[axis];
  if (bits < 0 || bits % size_of(operand.type) != 0 || operand.pointer_axes != 0 || operand.negate) return {};
  if (operand.rows == 0 || operand.columns == 0) return {};
  if (const auto pitch = column_major_pitch(operand); pitch && !operand.conjugate)
    return Stored{operand, BlasView::plain, *pitch};
  if (const auto pitch = column_major_pitch(transposed(operand)))
    return Stored{operand, operand.conjugate ? BlasView::adjoint : BlasView::transposed, *pitch};
  return {};
}

struct Product {
  Stored a, b, c;
  int axis;  // of the batch, which cuBLAS strides along. The others are loops on the host.
};

std::optional<Product> as_product(const Job& job) {
  const kernel::Work& work = job.work;
  const kernel::Batch& batch = work.batch;
  const Operand &a = work.inputs[0], &b = work.inputs[1], &c = work.outputs[0];
  const bool is_half = size_of(c.type) == 2 && job.type == Type::float32;
  if (a.type != c.type || b.type != c.type || (c.type != job.type && !is_half)) return {};

  const int axis = int(std::max_element(batch.shape, batch.shape + batch.rank) - batch.shape);
  constexpr double least_terms_in_a_call = 1 << 26;
  const double terms = double(batch.shape[axis]) * a.rows * a.columns * b.columns;
  if (batch.count() > 4 * batch.shape[axis] && terms < least_terms_in_a_call) return {};

  // A row-major result is Cᵀ = Bᵀ Aᵀ.
  for (const bool turned : {true, false}) {
    const auto left = as_stored(turned ? transposed(b) : a, batch);
    const auto right = as_stored(turned ? transposed(a) : b, batch);
    const auto result = as_stored(turned ? transposed(c) : c, batch);
    if (left && right && result && result->view == BlasView::plain)
      return Product{*left, *right, *result, axis};
  }
  return {};
}

}  // namespace

bool blas_can_multiply(const Job& job, int device) { return as_product(job) && cublas(device) != nullptr; }

void blas_multiply(const Job& job, int device, Stream stream) {
  const auto [a, b, c, axis] = as_product(job).value();
  const kernel::Options& options = job.work.options;
  const float singles[2][2] = {{float(options.alpha[0]), float(options.alpha[1])},
                               {float(options.beta[0]), float(options.beta[1])}};
  const bool is_wide = is_double(job.type);
  const void* const alpha = is_wide ? static_cast<const void*>(options.alpha) : singles[0];
  const void* const beta = is_wide ? static_cast<const void*>(options.beta) : singles[1];
  const int bytes = size_of(c.operand.type);
  const abi::DataType type = data_type(c.operand.type);
  const abi::Arithmetic arithmetic = arithmetic_for(c.operand.type);

  kernel::Batch others = job.work.batch;
  const Long length = std::exchange(others.shape[axis], 1);
  Cublas& api = *cublas(device);
  const std::lock_guard lock(api.in_use);
  const RelaxedCapture relaxed(driver());
  check(api.set_stream(api.handle, stream), "take the stream");
  for (Long index = 0; index < others.count(); ++index)
    for (Long first = 0; first < length; first += most_matrices) {
      const auto start = [&](const Stored& x) {
        return kernel::locate(x.operand, others, index) + first * x.operand.batch_strides[axis];
      };
      const auto stride = [&](const Stored& x) { return x.operand.batch_strides[axis] / bytes; };
      check(api.multiply(api.handle, a.view, b.view, c.operand.rows, c.operand.columns, a.operand.columns,
                         alpha, start(a), type, a.pitch, stride(a), start(b), type, b.pitch, stride(b), beta,
                         start(c), type, c.pitch, stride(c), int(std::min(most_matrices, length - first)),
                         arithmetic, abi::Algorithm::any),
            "multiply");
    }
}

}  // namespace manymat::cuda
