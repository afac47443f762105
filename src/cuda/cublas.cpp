#include "cuda/cublas.hpp"

#include "job/job.hpp"

namespace manymat::cuda {

VendorLibrary Cublas::open() { return {"cublas", "libcublas.so.13", "libcublas.so.12", 12000}; }

void Cublas::bind(const VendorLibrary& library) {
  MANYMAT_BIND_ALL(MANYMAT_CUBLAS_FUNCTIONS, MANYMAT_CUBLAS_ROUTINES)
}

void Cublas::start() {
  make_once(handle, create, "start");
  // Otherwise the partial sums of a 16-bit product may be rounded to 16 bits.
  check(set_math_mode(handle, abi::MathMode::full_reductions), "set its arithmetic");
}

Cublas* cublas(int device) { return started_on<Cublas>(device); }

abi::DataType data_type(Type type) {
  using enum abi::DataType;
  constexpr abi::DataType in_our_order[] = {float32, float64, complex64, complex128, float16, bfloat16};
  return in_our_order[int(type)];
}

abi::Arithmetic arithmetic_for(Type stored) {
  if (is_double(stored)) return abi::Arithmetic::float64;
  // The strict kind stays float32 whatever the environment says about TF32.
  return size_of(stored) == 2 ? abi::Arithmetic::float32 : abi::Arithmetic::strict_float32;
}

void check(abi::BlasResult result, const char* action) {
  if (result != abi::BlasResult::success)
    throw std::runtime_error(std::string("cuBLAS failed to ") + action + ", with status " +
                             std::to_string(int(result)));
}

}  // namespace manymat::cuda
