#include "cpu/simd/row_product.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/simd/lanes.hpp"
#include "cpu/simd/lookahead.hpp"
#include "cpu/simd/spacing.hpp"

namespace manymat::cpu {
namespace {

using kernel::each;

// Only AVX-512 can load and store part of a vector quickly, and has the registers for a tall block.
constexpr bool is_avx512 = vector_bytes == 64;
constexpr int least_row_bytes = is_avx512 ? 24 : vector_bytes, least_rows = 4, most_rows = is_avx512 ? 8 : 4;

// A vector of a row's numbers, or all of a row that is shorter.
template <class T>
class Span {
 public:
  explicit Span(int row_bytes) : words_((1U << std::min(row_bytes, vector_bytes) / 4) - 1) {}

  Vector<T> load(const char* from) const {
#if defined(__AVX512F__)
    return Vector<T>(_mm512_maskz_loadu_ps(words_, from));
#else
    Vector<T> numbers;
    std::memcpy(&numbers, from, vector_bytes);
    return numbers;
#endif
  }

  void store(char* to, Vector<T> numbers) const {
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, words_, Vector<float>(numbers));
#else
    std::memcpy(to, &numbers, vector_bytes);
#endif
  }

 private:
  [[maybe_unused]] std::uint16_t words_;
};

template <class T>
Vector<T> broadcast(const char* from) {
  T number;
  std::memcpy(&number, from, sizeof number);
  return Lanes<T>(number).v;
}

// For complex numbers whose parts alternate.
template <class T, std::size_t... At>
Vector<T> times_i(Vector<T> numbers, std::index_sequence<At...> /*lanes*/) {
  return __builtin_shufflevector(numbers, numbers, (At ^ 1)...) * Vector<T>{(At % 2 == 0 ? -1 : 1)...};
}

// Blocks of Rows rows by Spans vectors. The last block each way overlaps the one before.
template <class S, int Rows, int Spans>
class RowProduct {
  using T = kernel::RealOf<S>;

 public:
  explicit RowProduct(const kernel::Work& work)
      : dims_(work.dims),
        row_bytes_(dims_.k * int(sizeof(S))),
        span_(row_bytes_),
        a_down_(work.inputs[0].row_stride),
        a_across_(work.inputs[0].column_stride),
        b_down_(work.inputs[1].row_stride),
        c_down_(work.outputs[0].row_stride) {}

  int blocks() const {
    return kernel::ceil_div(dims_.m, Rows) * kernel::ceil_div(row_bytes_, Spans * vector_bytes);
  }

  template <class F>
  void multiply(const char* a, const char* b, char* c, const F& before_block) const {
    for (int next = 0; next < dims_.m; next += Rows) {
      const int top = std::min(next, dims_.m - Rows);
      for (int left = 0; left < row_bytes_; left += Spans * vector_bytes) {
        before_block();
        multiply_block(a + top * a_down_, b, c + top * c_down_, left);
      }
    }
  }

 private:
  void multiply_block(const char* a, const char* b, char* c, int left) const {
    int starts[Spans];
    each<Spans>([&](int j) {
      starts[j] = Spans == 1 ? 0 : std::min(left + j * vector_bytes, row_bytes_ - vector_bytes);
    });
    Vector<T> sums[Rows][Spans];
    each<Rows>([&](int i) { each<Spans>([&](int j) { sums[i][j] = Vector<T>{}; }); });
    for (int term = 0; term < dims_.n; ++term, a += a_across_, b += b_down_) {
      Vector<T> row[Spans];
      const auto add_multiples = [&](const char* factors) {
        each<Rows>([&](int i) {
          const Vector<T> factor = broadcast<T>(factors + i * a_down_);
          each<Spans>([&](int j) { sums[i][j] += factor * row[j]; });
        });
      };
      each<Spans>([&](int j) { row[j] = span_.load(b + starts[j]); });
      add_multiples(a);
      if constexpr (kernel::is_complex<S>) {
        each<Spans>([&](int j) { row[j] = times_i<T>(row[j], std::make_index_sequence<Lanes<T>::width>()); });
        add_multiples(a + sizeof(T));
      }
    }
    each<Rows>(
        [&](int i) { each<Spans>([&](int j) { span_.store(c + i * c_down_ + starts[j], sums[i][j]); }); });
  }

  Dims dims_;
  int row_bytes_;
  Span<T> span_;
  Long a_down_, a_across_, b_down_, c_down_;
};

// One operand's matrices along the fastest batch axis.
class Walk {
 public:
  Walk(const Operand& operand, const kernel::Batch& batch, Long first, int blocks)
      : matrix_(kernel::locate(operand, batch, first)),
        stride_(operand.batch_strides[batch.rank - 1]),
        lines_(lies_close(operand, stride_) ? kernel::ceil_div(int(stride_), blocks * Stream::line) : 0),
        ahead_(matrix_ + stride_ + Stream::lead) {}

  char* matrix() const { return matrix_; }

  void fetch_ahead() {
    for (int i = 0; i < lines_; ++i, ahead_ += Stream::line) __builtin_prefetch(ahead_);
  }

  void step() {
    matrix_ += stride_;
    ahead_ = matrix_ + stride_ + Stream::lead;
  }

 private:
  char* matrix_;
  Long stride_;
  int lines_;  // for each block
  const char* ahead_;
};

template <class S, int Rows, int Spans>
[[gnu::flatten]] void multiply_all(const kernel::Work& work, Long first, Long end) {
  const RowProduct<S, Rows, Spans> product(work);
  const Operand* const operands[] = {&work.inputs[0], &work.inputs[1], &work.outputs[0]};
  while (first < end) {
    Long count = end - first;
    for (const Operand* operand : operands)
      count = std::min(count, spaced_entries(*operand, work.batch, first));
    const auto walk = [&](int i) { return Walk(*operands[i], work.batch, first, product.blocks()); };
    Walk a = walk(0), b = walk(1), c = walk(2);
    for (const Long last = first + count; first < last; ++first, a.step(), b.step(), c.step())
      product.multiply(a.matrix(), b.matrix(), c.matrix(),
                       [&] { a.fetch_ahead(), b.fetch_ahead(), c.fetch_ahead(); });
  }
}

// The tallest block that wastes no more rows than the shorter ones.
template <class S, int Rows = most_rows>
void multiply_in_best_blocks(const kernel::Work& work, Long first, Long end) {
  if constexpr (Rows > least_rows) {
    const int m = work.dims.m, covered = kernel::round_up(m, Rows);
    if (m < Rows || covered > kernel::round_up(m, Rows - 2) || covered > kernel::round_up(m, least_rows))
      return multiply_in_best_blocks<S, Rows - 2>(work, first, end);
  }
  work.dims.k * sizeof(S) > vector_bytes ? multiply_all<S, Rows, 2>(work, first, end)
                                         : multiply_all<S, Rows, 1>(work, first, end);
}

}  // namespace

bool suits_row_product(const Job& job) {
  const kernel::Work& work = job.work;
  const kernel::Options& options = work.options;
  const auto is_plain = [&](const Operand& operand) {
    return operand.type == job.type && !operand.conjugate && !operand.negate;
  };
  return work.dims.m >= least_rows && std::strcmp(job.program->traits.name, "gemm") == 0 && !options.flag &&
         options.alpha[0] == 1 && options.alpha[1] == 0 &&
         work.dims.k * size_of(job.type) >= least_row_bytes && is_plain(work.inputs[0]) &&
         is_plain(work.inputs[1]) && is_plain(work.outputs[0]) && has_packed_rows(work.inputs[1]) &&
         has_packed_rows(work.outputs[0]);
}

void multiply_by_rows(const Job& job, Long first, Long end) {
  with_scalar(job.type, [&]<class S>(S) { multiply_in_best_blocks<S>(job.work, first, end); });
}

}  // namespace manymat::cpu
