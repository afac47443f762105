#include "cpu/lapack/copies.hpp"

#include <cstring>

#include "cpu/lapack/transpose.hpp"

namespace manymat::cpu::lapack {
namespace {

// Whether the operand's entries are T's as they stand.
template <class T>
bool holds_plainly(const Operand& operand) {
  const Type type = kernel::is_index<T> ? Type::int32 : type_for<T>;
  return operand.type == type && !operand.conjugate && !operand.negate;
}

// Calls f(entry, address) over a part and a little more, in bands, so that a transposed operand's cache
// lines are used whole.
template <class T, class F>
void each_in_bands(Matrix<T> buffer, const Operand& operand, char* matrix, Part part, const F& f) {
  constexpr int band = sizeof(T) > 8 ? 4 : 8;
  const Long down = operand.row_stride, across = operand.column_stride;
  int top = 0;
  const auto sweep = [&]<int Rows>(kernel::Constant<Rows>) {
    for (; top + Rows <= buffer.rows; top += Rows) {
      const auto [from, to] = columns_of(part, top, top + Rows, buffer.columns);
      for (int c = from; c < to; ++c)
        kernel::each<Rows>([&](int i) { f(buffer(top + i, c), matrix + (top + i) * down + c * across); });
    }
  };
  sweep(kernel::Constant<band>{});
  sweep(kernel::Constant<1>{});
}

template <class T>
bool suits_transpose(const Operand& operand, Matrix<T> buffer) {
  return operand.row_stride == Long{sizeof(T)} &&
         std::min(buffer.rows, buffer.columns) * sizeof(T) >= band_bytes;
}

}  // namespace

template <class T>
[[gnu::flatten]] void copy_in(const Operand& input, char* matrix, Part part, Matrix<T> to) {
  if (!holds_plainly<T>(input)) {
    kernel::with_reader<T>(input, [&](const auto& read) {
      each_in_bands(to, input, matrix, part,
                    [&](T& entry, char* at) { entry = kernel::with_signs(input, T(read(at))); });
    });
  } else if (input.column_stride == Long{sizeof(T)}) {
    for (int r = 0; r < to.rows; ++r) {
      const auto [from, end] = columns_of(part, r, r + 1, to.columns);
      std::memmove(&to(r, from), matrix + r * input.row_stride + from * sizeof(T), (end - from) * sizeof(T));
    }
  } else if (suits_transpose(input, to)) {
    transpose<sizeof(T)>(matrix, input.column_stride, reinterpret_cast<char*>(to.data), to.pitch * sizeof(T),
                         {to.rows, to.columns}, part);
  } else {
    each_in_bands(to, input, matrix, part, [](T& entry, char* at) { std::memcpy(&entry, at, sizeof(T)); });
  }
}

template <class T>
[[gnu::flatten]] void copy_out(Matrix<T> from, const Operand& output, char* matrix) {
  if (!holds_plainly<T>(output)) {
    each_in_bands(from, output, matrix, Part::full,
                  [&](T& entry, char* at) { kernel::write_entry(output, at, entry); });
  } else if (output.column_stride == Long{sizeof(T)}) {
    for (int r = 0; r < from.rows; ++r)
      std::memcpy(matrix + r * output.row_stride, &from(r, 0), from.columns * sizeof(T));
  } else if (suits_transpose(output, from)) {
    transpose<sizeof(T)>(reinterpret_cast<char*>(from.data), from.pitch * sizeof(T), matrix,
                         output.column_stride, {from.columns, from.rows}, Part::full);
  } else {
    each_in_bands(from, output, matrix, Part::full,
                  [](T& entry, char* at) { std::memcpy(at, &entry, sizeof(T)); });
  }
}

// x - x is zero where x is finite, and NaN elsewhere.
template <class T>
bool all_finite(Matrix<T> a, Part part) {
  using Real = kernel::RealOf<T>;
  typedef Real Reals __attribute__((vector_size(16)));  // NOLINT(modernize-use-using): GCC needs this form
  typedef int Bits __attribute__((vector_size(16)));    // NOLINT(modernize-use-using)
  constexpr int step = 16 / sizeof(T);
  Bits seen{};
  bool is_finite = true;
  if (part == Part::full && a.pitch == a.columns && Long{a.rows} * a.columns <= INT_MAX / 2)
    a = {a.data, 1, a.rows * a.columns, a.pitch};
  for (int r = 0; r < a.rows; ++r) {
    auto [c, end] = columns_of(part, r, r + 1, a.columns);
    _Pragma("GCC unroll 4") for (; c + step <= end; c += step) {
      Reals x;
      std::memcpy(&x, &a(r, c), sizeof x);
      seen |= Bits(x - x);  // NOLINT(misc-redundant-expression)
    }
    for (; c < end; ++c) is_finite &= kernel::is_finite(a(r, c));
  }
  // Rounding downwards makes that zero negative.
  return is_finite && ((seen[0] | seen[1] | seen[2] | seen[3]) & 0x7FFFFFFF) == 0;
}

#define MANYMAT_INSTANTIATE(T)                                   \
  template void copy_in(const Operand&, char*, Part, Matrix<T>); \
  template void copy_out(Matrix<T>, const Operand&, char*);      \
  template bool all_finite(Matrix<T>, Part)
MANYMAT_INSTANTIATE(float);
MANYMAT_INSTANTIATE(double);
MANYMAT_INSTANTIATE(kernel::Complex<float>);
MANYMAT_INSTANTIATE(kernel::Complex<double>);
#undef MANYMAT_INSTANTIATE
template void copy_in(const Operand&, char*, Part, Matrix<int>);
template void copy_out(Matrix<int>, const Operand&, char*);

}  // namespace manymat::cpu::lapack
