// cuBLAS's batched product as its manual defines it, refusing what the manual forbids.
#include "exports.hpp"
#include "manymat/kernel/convert.hpp"

namespace manymat::emulator {
namespace {

using abi::BlasResult;
using abi::BlasView;
using abi::DataType;
using Entry = kernel::Complex<double>;

// Matrix `index` of a batch, as viewed.
kernel::Operand viewed(const void* data, DataType type, BlasView view, int pitch, long long stride,
                       int index) {
  kernel::Operand operand;
  switch (type) {
    case DataType::float32: operand.type = Type::float32; break;
    case DataType::float64: operand.type = Type::float64; break;
    case DataType::float16: operand.type = Type::float16; break;
    case DataType::complex64: operand.type = Type::complex64; break;
    case DataType::complex128: operand.type = Type::complex128; break;
    case DataType::bfloat16: operand.type = Type::bfloat16; break;
  }
  const long long bytes = size_of(operand.type);
  operand.data = static_cast<char*>(const_cast<void*>(data)) + index * stride * bytes;
  operand.row_stride = view == BlasView::plain ? bytes : pitch * bytes;
  operand.column_stride = view == BlasView::plain ? pitch * bytes : bytes;
  operand.conjugate = view == BlasView::adjoint;
  return operand;
}

char* address(const kernel::Operand& x, int row, int column) {
  return x.data + row * x.row_stride + column * x.column_stride;
}
Entry entry(const kernel::Operand& x, int row, int column) {
  Entry entry;
  kernel::with_reader<Entry>(x, [&](const auto& read) { entry = read(address(x, row, column)); });
  return kernel::with_signs(x, entry);
}

}  // namespace

BlasResult cublasCreate_v2(abi::BlasHandle* handle) {
  static char only_handle;
  *handle = &only_handle;
  return manymat_is_capturing == 0 && require_context() == abi::Result::success ? BlasResult::success
                                                                                : BlasResult::invalid_value;
}

int cublasGetProperty(abi::Property property, int* value) {
  *value = property == abi::Property::major ? 13 : 0;
  return 0;
}

BlasResult cublasSetStream_v2(abi::BlasHandle, Stream) { return BlasResult::success; }
BlasResult cublasSetMathMode(abi::BlasHandle, abi::MathMode) { return BlasResult::success; }

BlasResult cublasGemmStridedBatchedEx(abi::BlasHandle, BlasView a_view, BlasView b_view, int m, int n, int k,
                                      const void* alpha, const void* a, DataType a_type, int a_pitch,
                                      long long a_stride, const void* b, DataType b_type, int b_pitch,
                                      long long b_stride, const void* beta, void* c, DataType c_type,
                                      int c_pitch, long long c_stride, int count, abi::Arithmetic,
                                      abi::Algorithm) {
  if (a_pitch < (a_view == BlasView::plain ? m : k) || b_pitch < (b_view == BlasView::plain ? k : n) ||
      c_pitch < m || count > 65535)
    return BlasResult::invalid_value;
  const bool is_half = c_type == DataType::float16 || c_type == DataType::bfloat16;
  const auto scalar = [&](const void* at) {
    return entry(viewed(at, is_half ? DataType::float32 : c_type, BlasView::plain, 1, 0, 0), 0, 0);
  };
  for (int index = 0; index < count; ++index) {
    const auto left = viewed(a, a_type, a_view, a_pitch, a_stride, index),
               right = viewed(b, b_type, b_view, b_pitch, b_stride, index);
    const auto result = viewed(c, c_type, BlasView::plain, c_pitch, c_stride, index);
    for (int row = 0; row < m; ++row)
      for (int column = 0; column < n; ++column) {
        Entry sum(0);
        for (int term = 0; term < k; ++term) sum = sum + entry(left, row, term) * entry(right, term, column);
        sum = sum * scalar(alpha);
        if (!kernel::is_zero(scalar(beta))) sum = sum + scalar(beta) * entry(result, row, column);
        if (c_type == DataType::complex64 || c_type == DataType::complex128)
          kernel::write_entry(result, address(result, row, column), sum);
        else
          kernel::write_entry(result, address(result, row, column), sum.re);
      }
  }
  return BlasResult::success;
}

}  // namespace manymat::emulator
