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
constexpr int least_row_bytes = is_avx512 ? 24 : vector_bytes, least_rows = 4;
template <class S>
constexpr int most_rows = is_avx512                                     ? 8
                          : kernel::is_complex<S> || vector_bytes == 16 ? 4
                                                                        : 6;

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
template <class T>
Vector<T> times_i(Vector<T> numbers) {
  return [&]<std::size_t... At>(std::index_sequence<At...>) {
    return __builtin_shufflevector(numbers, numbers, (At ^ 1)...) * Vector<T>{(At % 2 == 0 ? -1 : 1)...};
  }
  (std::make_index_sequence<Lanes<T>::width>());
}

template <class S, class T = kernel::RealOf<S>>
Vector<T> plus_multiple(Vector<T> sum, const double (&scalar)[2], Vector<T> numbers) {
  sum += T(scalar[0]) * numbers;
  return kernel::is_complex<S> ? sum + T(scalar[1]) * times_i<T>(numbers) : sum;
}

// Blocks of Rows rows by Spans vectors. The last block each way overlaps the one before.
template <class S, int Rows, int Spans>
class RowProduct {
  using T = kernel::RealOf<S>;

 public:
  explicit RowProduct(const kernel::Work& work)
      : dims_{work.dims.m, work.inputs[0].columns, work.dims.k},  // the job's own n is never zero
        options_(work.options),
        is_scaled_(options_.is_scaled()),
        row_bytes_(dims_.k * int(sizeof(S))),
        span_(row_bytes_),
        a_down_(work.inputs[0].row_stride),
        a_across_(work.inputs[0].column_stride),
        b_down_(work.inputs[1].row_stride),
        c_down_(work.inputs[2].row_stride),
        result_down_(work.outputs[0].row_stride) {}

  int blocks() const {
    return kernel::ceil_div(dims_.m, Rows) * kernel::ceil_div(row_bytes_, Spans * vector_bytes);
  }

  template <class F>
  void multiply(const char* a, const char* b, const char* c, char* result, const F& before_block) const {
    for (int next = 0; next < dims_.m; next += Rows) {
      const int top = std::min(next, dims_.m - Rows);
      for (int left = 0; left < row_bytes_; left += Spans * vector_bytes) {
        before_block();
        multiply_block(a + top * a_down_, b, c + top * c_down_, result + top * result_down_, left);
      }
    }
  }

 private:
  void multiply_block(const char* a, const char* b, const char* c, char* result, int left) const {
    int starts[Spans];
    each<Spans>([&](int j) {
      starts[j] = Spans == 1 ? 0 : std::min(left + j * vector_bytes, row_bytes_ - vector_bytes);
    });
    Vector<T> sums[Rows][Spans];
    each<Rows>([&](int i) { each<Spans>([&](int j) { sums[i][j] = Vector<T>{}; }); });
    for (int term = 0; term < dims_.n; ++term, a += a_across_, b += b_down_) {
      Vector<T> row[Spans], turned[Spans];
      each<Spans>([&](int j) { row[j] = span_.load(b + starts[j]), turned[j] = times_i<T>(row[j]); });
      each<Rows>([&](int i) {
        const char* const factor = a + i * a_down_;
        each<Spans>([&](int j) {
          sums[i][j] += broadcast<T>(factor) * row[j];
          if constexpr (kernel::is_complex<S>) sums[i][j] += broadcast<T>(factor + sizeof(T)) * turned[j];
        });
      });
    }
    const auto each_sum = [&](const auto& f) {
      each<Rows>([&](int i) { each<Spans>([&](int j) { f(sums[i][j], i, starts[j]); }); });
    };
    if (is_scaled_)
      each_sum([&](Vector<T>& sum, int, int) { sum = plus_multiple<S>(-Vector<T>{}, options_.alpha, sum); });
    if (options_.flag)
      each_sum([&](Vector<T>& sum, int i, int start) {
        sum = plus_multiple<S>(sum, options_.beta, span_.load(c + i * c_down_ + start));
      });
    each_sum([&](Vector<T> sum, int i, int start) { span_.store(result + i * result_down_ + start, sum); });
  }

  Dims dims_;
  kernel::Options options_;
  bool is_scaled_;
  int row_bytes_;
  Span<T> span_;
  Long a_down_, a_across_, b_down_, c_down_, result_down_;
};

// One operand's matrices along the fastest batch axis.
class Walk {
 public:
  Walk(const Operand& operand, const kernel::Batch& batch, Long first)
      : matrix_(kernel::locate(operand, batch, first)),
        stride_(operand.batch_strides[batch.rank - 1]),
        lines_(lies_close(operand, stride_) ? kernel::ceil_div(int(stride_), Stream::line) : 0),
        ahead_(matrix_ + stride_ + Stream::lead) {}

  char* matrix() const { return matrix_; }

  void spread_over(int blocks) { lines_ = kernel::ceil_div(lines_, blocks); }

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
  int lines_;  // that one fetch_ahead() takes
  const char* ahead_;
};

struct Walks {
  Walk a, b, c, result;
};

template <class S, int Rows, int Spans>
[[gnu::flatten]] void multiply_along(const kernel::Work& work, const Walks& walks, Long count) {
  const RowProduct<S, Rows, Spans> product(work);
  Walk a = walks.a, b = walks.b, c = walks.c, result = walks.result;
  const int blocks = product.blocks();
  a.spread_over(blocks), b.spread_over(blocks), c.spread_over(blocks), result.spread_over(blocks);
  for (; count > 0; --count, a.step(), b.step(), c.step(), result.step())
    product.multiply(a.matrix(), b.matrix(), c.matrix(), result.matrix(), [&] {
      a.fetch_ahead(), b.fetch_ahead(), result.fetch_ahead();
      if (work.options.flag) c.fetch_ahead();
    });
}

// The tallest block that wastes no more rows than the shorter ones. With too few rows for any, a longer piece
// of each keeps as many sums in flight.
template <class S, int Rows = most_rows<S>>
auto best_blocks(int m, int row_bytes) -> void (*)(const kernel::Work&, const Walks&, Long) {
  if constexpr (Rows > least_rows) {
    const int covered = kernel::round_up(m, Rows);
    if (m < Rows || covered > kernel::round_up(m, Rows - 2) || covered > kernel::round_up(m, least_rows))
      return best_blocks<S, Rows - 2>(m, row_bytes);
  } else if constexpr (Rows > 1) {
    if (m < Rows) return best_blocks<S, Rows - 1>(m, row_bytes);
  }
  constexpr int spans = Rows >= least_rows ? 2 : std::min(4, (kernel::is_complex<S> ? 5 : 6) - Rows);
  constexpr int fewer = Rows >= least_rows ? 1 : 2;
  return row_bytes > fewer * vector_bytes ? multiply_along<S, Rows, spans> : multiply_along<S, Rows, fewer>;
}

}  // namespace

bool suits_row_product(const Job& job) {
  const kernel::Work& work = job.work;
  const Operand &c = work.inputs[2], &result = work.outputs[0];
  const int row_bytes = work.dims.k * size_of(job.type);
  if (work.dims.m >= least_rows ? row_bytes < least_row_bytes : row_bytes <= vector_bytes) return false;
  const auto is_plain = [&](const Operand& operand) {
    return operand.type == job.type && !operand.conjugate && !operand.negate;
  };
  const auto has_plain_rows = [&](const Operand& operand) {
    return is_plain(operand) && has_packed_rows(operand);
  };
  // Blocks overlap, so in place they would add to C twice.
  return is_product(job.program->traits) && is_plain(work.inputs[0]) && has_plain_rows(work.inputs[1]) &&
         has_plain_rows(result) &&
         (!work.options.flag ||
          (has_plain_rows(c) && c.data != result.data && c.pointer_axes + result.pointer_axes == 0));
}

void multiply_by_rows(const Job& job, Long first, Long end) {
  const kernel::Work& work = job.work;
  const auto multiply = with_scalar(
      job.type, [&]<class S>(S) { return best_blocks<S>(work.dims.m, work.dims.k * int(sizeof(S))); });
  const Operand* const operands[] = {&work.inputs[0], &work.inputs[1],
                                     work.options.flag ? &work.inputs[2] : &work.outputs[0],
                                     &work.outputs[0]};
  for (Long count = 0; first < end; first += count) {
    count = end - first;
    for (const Operand* operand : operands)
      count = std::min(count, spaced_entries(*operand, work.batch, first));
    const auto walk = [&](int i) { return Walk(*operands[i], work.batch, first); };
    multiply(work, {walk(0), walk(1), walk(2), walk(3)}, count);
  }
}

}  // namespace manymat::cpu
