// Compares our declarations with NVIDIA's headers. The checks are done by the time this file compiles.
#include <gtest/gtest.h>

#include <type_traits>

#include "cuda/cusolver.hpp"
#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"
#include "support/nvtx.hpp"

#if __has_include( \
    <cuda.h>) && __has_include(<cusolverDn.h>) && __has_include(<nvrtc.h>) && __has_include(<nvtx3/nvToolsExt.h>)
#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>
#include <nvrtc.h>
#include <nvtx3/nvToolsExt.h>

namespace manymat::cuda {
namespace {

// We spell handles as void*, and may spell an enumeration as int.
template <class Ours, class Theirs>
constexpr bool same_layout() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using OurTarget = std::remove_pointer_t<Ours>;
    using TheirTarget = std::remove_pointer_t<Theirs>;
    if constexpr (std::is_void_v<OurTarget>) {
      return std::is_same_v<OurTarget, TheirTarget> || std::is_class_v<TheirTarget>;
    } else {
      return std::is_const_v<OurTarget> == std::is_const_v<TheirTarget> &&
             same_layout<OurTarget, TheirTarget>();
    }
  } else if constexpr (std::is_enum_v<Theirs> || std::is_class_v<Theirs>) {
    return sizeof(Ours) == sizeof(Theirs) && std::is_class_v<Ours> == std::is_class_v<Theirs>;
  } else {
    return std::is_same_v<Ours, Theirs>;
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool same_signature(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  return same_layout<OurResult, TheirResult>() && (same_layout<Ours, Theirs>() && ...);
}

#define CHECK_FUNCTION(member, symbol, parameters) \
  static_assert(same_signature(std::add_pointer_t<abi::Result parameters>(), decltype (&symbol)()), #symbol);
MANYMAT_DRIVER_FUNCTIONS(CHECK_FUNCTION)
MANYMAT_NVRTC_FUNCTIONS(CHECK_FUNCTION)
MANYMAT_CUSOLVER_FUNCTIONS(CHECK_FUNCTION)
MANYMAT_CUSOLVER_RECENT(CHECK_FUNCTION)
#define CHECK_ROUTINES(T, letter, generate_q)                    \
  MANYMAT_CUBLAS_ROUTINES(CHECK_FUNCTION, T, letter, generate_q) \
  MANYMAT_CUSOLVER_ROUTINES(CHECK_FUNCTION, T, letter, generate_q)
CHECK_ROUTINES(float, S, orgqr)
CHECK_ROUTINES(double, D, orgqr)
CHECK_ROUTINES(cuComplex, C, ungqr)
CHECK_ROUTINES(cuDoubleComplex, Z, ungqr)
CHECK_FUNCTION(, cublasGetProperty, (abi::Property, int*))
CHECK_FUNCTION(, cusolverGetProperty, (abi::Property, int*))

// The header adds an overload for C++ whose compute type is a cudaDataType.
using Multiply = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                const void*, const void*, cudaDataType, int, long long, const void*,
                                cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                long long, int, cublasComputeType_t, cublasGemmAlgo_t);
static_assert(same_signature(decltype(Cublas::multiply)(),
                             decltype(static_cast<Multiply*>(cublasGemmStridedBatchedEx))()));
static_assert(same_signature(decltype(Cublas::create)(), decltype (&cublasCreate_v2)()));
static_assert(same_signature(decltype(Cublas::set_stream)(), decltype (&cublasSetStream_v2)()));
static_assert(same_signature(decltype(Cublas::set_math_mode)(), decltype (&cublasSetMathMode)()));

// cuda.h renames a function by macro when a later version replaces it, so no name of ours may expand.
#define EXPANDED(symbol) #symbol
#define CHECK_VERSION(member, symbol, parameters)                                                           \
  static_assert(std::string_view(#symbol) == EXPANDED(symbol) || std::string_view(#member) == "elapsed_ms", \
                #symbol);
MANYMAT_DRIVER_FUNCTIONS(CHECK_VERSION)

#define SAME(ours, theirs) static_assert(long(ours) == long(theirs))
SAME(abi::Result::success, CUDA_SUCCESS);
SAME(abi::Result::invalid_value, CUDA_ERROR_INVALID_VALUE);
SAME(abi::Result::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(abi::Result::not_initialized, CUDA_ERROR_NOT_INITIALIZED);
SAME(abi::Result::no_device, CUDA_ERROR_NO_DEVICE);
SAME(abi::Result::invalid_device, CUDA_ERROR_INVALID_DEVICE);
SAME(abi::Result::invalid_image, CUDA_ERROR_INVALID_IMAGE);
SAME(abi::Result::invalid_context, CUDA_ERROR_INVALID_CONTEXT);
SAME(abi::Result::not_found, CUDA_ERROR_NOT_FOUND);
SAME(abi::Result::launch_failed, CUDA_ERROR_LAUNCH_FAILED);
SAME(abi::Result::capture_implicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);

#define SAME_ATTRIBUTE(ours, theirs) SAME(abi::DeviceAttribute::ours, CU_DEVICE_ATTRIBUTE_##theirs)
SAME_ATTRIBUTE(clock_khz, CLOCK_RATE);
SAME_ATTRIBUTE(multiprocessors, MULTIPROCESSOR_COUNT);
SAME_ATTRIBUTE(memory_clock_khz, MEMORY_CLOCK_RATE);
SAME_ATTRIBUTE(memory_bus_bits, GLOBAL_MEMORY_BUS_WIDTH);
SAME_ATTRIBUTE(threads_per_multiprocessor, MAX_THREADS_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(major, COMPUTE_CAPABILITY_MAJOR);
SAME_ATTRIBUTE(minor, COMPUTE_CAPABILITY_MINOR);
SAME_ATTRIBUTE(shared_per_multiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(registers_per_multiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(float64_slowdown, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
SAME_ATTRIBUTE(shared_per_block, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
SAME_ATTRIBUTE(blocks_per_multiprocessor, MAX_BLOCKS_PER_MULTIPROCESSOR);
SAME_ATTRIBUTE(has_pools, MEMORY_POOLS_SUPPORTED);

SAME(abi::FunctionAttribute::static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME(abi::FunctionAttribute::dynamic_shared_limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME(abi::PoolAttribute::release_threshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
SAME(abi::CaptureStatus::none, CU_STREAM_CAPTURE_STATUS_NONE);
SAME(abi::CaptureStatus::active, CU_STREAM_CAPTURE_STATUS_ACTIVE);
SAME(abi::CaptureMode::global, CU_STREAM_CAPTURE_MODE_GLOBAL);
SAME(abi::CaptureMode::relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME(abi::stream_non_blocking, CU_STREAM_NON_BLOCKING);
SAME(abi::event_untimed, CU_EVENT_DISABLE_TIMING);
SAME(abi::host_portable, CU_MEMHOSTALLOC_PORTABLE);
SAME(abi::host_mapped, CU_MEMHOSTALLOC_DEVICEMAP);

SAME(abi::PoolProperties().allocation_type, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME(abi::PoolProperties().handle_types, CU_MEM_HANDLE_TYPE_NONE);
SAME(abi::PoolProperties().location_type, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(offsetof(abi::PoolProperties, handle_types), offsetof(CUmemPoolProps, handleTypes));
SAME(offsetof(abi::PoolProperties, location_type), offsetof(CUmemPoolProps, location.type));
SAME(offsetof(abi::PoolProperties, device), offsetof(CUmemPoolProps, location.id));
SAME(offsetof(abi::PoolProperties, security), offsetof(CUmemPoolProps, win32SecurityAttributes));

SAME(abi::CompilerResult::success, NVRTC_SUCCESS);
SAME(abi::CompilerResult::invalid_option, NVRTC_ERROR_INVALID_OPTION);
SAME(abi::CompilerResult::compilation, NVRTC_ERROR_COMPILATION);

SAME(abi::BlasResult::success, CUBLAS_STATUS_SUCCESS);
SAME(abi::BlasResult::invalid_value, CUBLAS_STATUS_INVALID_VALUE);
SAME(abi::BlasView::plain, CUBLAS_OP_N);
SAME(abi::BlasView::transposed, CUBLAS_OP_T);
SAME(abi::BlasView::adjoint, CUBLAS_OP_C);
SAME(abi::DataType::float32, CUDA_R_32F);
SAME(abi::DataType::float64, CUDA_R_64F);
SAME(abi::DataType::float16, CUDA_R_16F);
SAME(abi::DataType::bfloat16, CUDA_R_16BF);
SAME(abi::DataType::complex64, CUDA_C_32F);
SAME(abi::DataType::complex128, CUDA_C_64F);
SAME(abi::Arithmetic::float32, CUBLAS_COMPUTE_32F);
SAME(abi::Arithmetic::strict_float32, CUBLAS_COMPUTE_32F_PEDANTIC);
SAME(abi::Arithmetic::float64, CUBLAS_COMPUTE_64F);
SAME(abi::MathMode::full_reductions, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
SAME(abi::Algorithm::any, CUBLAS_GEMM_DEFAULT);
SAME(abi::Side::left, CUBLAS_SIDE_LEFT);
SAME(abi::Side::right, CUBLAS_SIDE_RIGHT);
SAME(abi::Half::lower, CUBLAS_FILL_MODE_LOWER);
SAME(abi::Half::upper, CUBLAS_FILL_MODE_UPPER);
SAME(abi::Diagonal::stored, CUBLAS_DIAG_NON_UNIT);
SAME(abi::Diagonal::unit, CUBLAS_DIAG_UNIT);
SAME(abi::Property::major, MAJOR_VERSION);
SAME(abi::Property::minor, MINOR_VERSION);
SAME(abi::Property::patch, PATCH_LEVEL);
SAME(abi::Wanted::values, CUSOLVER_EIG_MODE_NOVECTOR);
SAME(abi::Wanted::vectors, CUSOLVER_EIG_MODE_VECTOR);
SAME(abi::SolverResult::out_of_memory, CUSOLVER_STATUS_ALLOC_FAILED);
SAME(abi::SolverResult::execution_failed, CUSOLVER_STATUS_EXECUTION_FAILED);
SAME(abi::SolverResult::internal_error, CUSOLVER_STATUS_INTERNAL_ERROR);
SAME(abi::SolverResult::success, CUSOLVER_STATUS_SUCCESS);
SAME(abi::SolverResult::invalid_value, CUSOLVER_STATUS_INVALID_VALUE);

SAME(nvtx::version, NVTX_VERSION);
SAME(nvtx::callbacks_export, NVTX_ETID_CALLBACKS);
SAME(nvtx::version_export, NVTX_ETID_VERSIONINFO);
SAME(nvtx::core_module, NVTX_CB_MODULE_CORE);
SAME(nvtx::range_push_slot, NVTX_CBID_CORE_RangePushA);
SAME(nvtx::range_pop_slot, NVTX_CBID_CORE_RangePop);
SAME(std::size(nvtx::module_sizes), NVTX_CB_MODULE_SIZE);
SAME(nvtx::module_sizes[NVTX_CB_MODULE_CORE], NVTX_CBID_CORE_SIZE);
SAME(nvtx::module_sizes[NVTX_CB_MODULE_CUDA], NVTX_CBID_CUDA_SIZE);
SAME(nvtx::module_sizes[NVTX_CB_MODULE_OPENCL], NVTX_CBID_OPENCL_SIZE);
SAME(nvtx::module_sizes[NVTX_CB_MODULE_CUDART], NVTX_CBID_CUDART_SIZE);
SAME(nvtx::module_sizes[NVTX_CB_MODULE_CORE2], NVTX_CBID_CORE2_SIZE);
SAME(nvtx::module_sizes[NVTX_CB_MODULE_SYNC], NVTX_CBID_SYNC_SIZE);
SAME(sizeof(nvtx::CallbacksExport), sizeof(NvtxExportTableCallbacks));
SAME(sizeof(nvtx::VersionExport), sizeof(NvtxExportTableVersionInfo));
SAME(offsetof(nvtx::VersionExport, version), offsetof(NvtxExportTableVersionInfo, version));
static_assert(std::is_same_v<nvtx::RangePush, nvtxRangePushA_impl_fntype>);
static_assert(std::is_same_v<nvtx::RangePop, nvtxRangePop_impl_fntype>);
static_assert(std::is_same_v<nvtx::Initialize, NvtxInitializeInjectionNvtxFunc_t>);
static_assert(std::is_same_v<nvtx::Function**, NvtxFunctionTable>);

TEST(Abi, MatchesTheToolkit) { SUCCEED(); }

}  // namespace
}  // namespace manymat::cuda
#else
TEST(Abi, MatchesTheToolkit) { GTEST_SKIP() << "the CUDA toolkit's headers are not on the include path"; }
#endif
