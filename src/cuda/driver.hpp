// The part of the CUDA driver's ABI that we use. A test compares it with cuda.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "cuda/device.hpp"

namespace manymat::cuda {
namespace abi {

using Context = void*;
using Event = void*;
using Function = void*;
using Library = void*;
using LibraryKernel = void*;
using Pool = void*;
using DevicePointer = unsigned long long;

enum class Result : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  not_found = 500,
  launch_failed = 719,
  capture_implicit = 906,
};

enum class DeviceAttribute : int {
  clock_khz = 13,
  multiprocessors = 16,
  memory_clock_khz = 36,
  memory_bus_bits = 37,
  threads_per_multiprocessor = 39,
  major = 75,
  minor = 76,
  shared_per_multiprocessor = 81,
  registers_per_multiprocessor = 82,
  float64_slowdown = 87,
  shared_per_block = 97,
  blocks_per_multiprocessor = 106,
  has_pools = 115,
};

enum class FunctionAttribute : int { static_shared_bytes = 1, dynamic_shared_limit = 8 };
enum class PoolAttribute : int { release_threshold = 4 };
enum class CaptureStatus : int { none = 0, active = 1 };
enum class CaptureMode : int { global = 0, relaxed = 2 };

constexpr unsigned host_portable = 1;
constexpr unsigned host_mapped = 2;
constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_untimed = 2;

struct PoolProperties {
  int allocation_type = 1;  // pinned
  int handle_types = 0;
  int location_type = 1;  // a device
  int device = 0;
  void* security = nullptr;
  unsigned char reserved[64] = {};
};

}  // namespace abi

// X(member, symbol, parameters). Each returns a Result.
// cuEventElapsedTime has a _v2, but drivers before 12.8 lack it.
// clang-format off
#define MANYMAT_DRIVER_FUNCTIONS(X)                                                                          \
  X(init, cuInit, (unsigned flags))                                                                          \
  X(get_version, cuDriverGetVersion, (int* version))                                                         \
  X(error_name, cuGetErrorName, (abi::Result, const char** name))                                            \
  X(error_text, cuGetErrorString, (abi::Result, const char** text))                                          \
  X(count_devices, cuDeviceGetCount, (int* count))                                                           \
  X(get_device, cuDeviceGet, (int* device, int ordinal))                                                     \
  X(device_name, cuDeviceGetName, (char* name, int capacity, int device))                                    \
  X(device_attribute, cuDeviceGetAttribute, (int* value, abi::DeviceAttribute, int device))                  \
  X(retain_primary_context, cuDevicePrimaryCtxRetain, (abi::Context*, int device))                           \
  X(current_context, cuCtxGetCurrent, (abi::Context*))                                                       \
  X(current_device, cuCtxGetDevice, (int* device))                                                           \
  X(push_context, cuCtxPushCurrent_v2, (abi::Context))                                                       \
  X(pop_context, cuCtxPopCurrent_v2, (abi::Context*))                                                        \
  X(capture_status, cuStreamIsCapturing, (Stream, abi::CaptureStatus*))                                      \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (abi::CaptureMode*))                           \
  X(synchronize_stream, cuStreamSynchronize, (Stream))                                                       \
  X(create_stream, cuStreamCreate, (Stream*, unsigned flags))                                                \
  X(wait_for_event, cuStreamWaitEvent, (Stream, abi::Event, unsigned flags))                                 \
  X(create_pool, cuMemPoolCreate, (abi::Pool*, const abi::PoolProperties*))                                  \
  X(set_pool_attribute, cuMemPoolSetAttribute, (abi::Pool, abi::PoolAttribute, void* value))                 \
  X(allocate_on_stream, cuMemAllocFromPoolAsync, (abi::DevicePointer*, std::size_t, abi::Pool, Stream))      \
  X(free_on_stream, cuMemFreeAsync, (abi::DevicePointer, Stream))                                            \
  X(allocate_now, cuMemAlloc_v2, (abi::DevicePointer*, std::size_t))                                         \
  X(free_now, cuMemFree_v2, (abi::DevicePointer))                                                            \
  X(allocate_host, cuMemHostAlloc, (void**, std::size_t, unsigned flags))                                    \
  X(free_host, cuMemFreeHost, (void*))                                                                       \
  X(fill_bytes, cuMemsetD8Async, (abi::DevicePointer, unsigned char value, std::size_t, Stream))             \
  X(copy_to_device, cuMemcpyHtoDAsync_v2, (abi::DevicePointer, const void*, std::size_t, Stream))            \
  X(copy_to_host, cuMemcpyDtoHAsync_v2, (void*, abi::DevicePointer, std::size_t, Stream))                    \
  X(create_event, cuEventCreate, (abi::Event*, unsigned flags))                                              \
  X(destroy_event, cuEventDestroy_v2, (abi::Event))                                                          \
  X(record_event, cuEventRecord, (abi::Event, Stream))                                                       \
  X(synchronize_event, cuEventSynchronize, (abi::Event))                                                     \
  X(elapsed_ms, cuEventElapsedTime, (float*, abi::Event start, abi::Event stop))                             \
  X(load_library, cuLibraryLoadData,                                                                         \
    (abi::Library*, const void* image, int* jit_options, void** jit_values, unsigned jit_count,              \
     int* options, void** values, unsigned count))                                                           \
  X(unload_library, cuLibraryUnload, (abi::Library))                                                         \
  X(get_kernel, cuLibraryGetKernel, (abi::LibraryKernel*, abi::Library, const char* name))                   \
  X(get_function, cuKernelGetFunction, (abi::Function*, abi::LibraryKernel))                                 \
  X(function_attribute, cuFuncGetAttribute, (int* value, abi::FunctionAttribute, abi::Function))             \
  X(set_function_attribute, cuFuncSetAttribute, (abi::Function, abi::FunctionAttribute, int value))          \
  X(launch, cuLaunchKernel,                                                                                  \
    (abi::Function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,   \
     unsigned block_z, unsigned shared_bytes, Stream, void** parameters, void** extra))
// clang-format on

struct Driver {
#define MANYMAT_MEMBER(member, symbol, parameters) abi::Result(*member) parameters = nullptr;
  MANYMAT_DRIVER_FUNCTIONS(MANYMAT_MEMBER)
#undef MANYMAT_MEMBER
  int version = 0;
  int devices = 0;
};

// Loads and initialises the driver on first use. Throws where it cannot, and tries again on the next call.
const Driver& driver();

// Null until driver() has succeeded, and in the child of a fork. For clean-up, which must not throw.
const Driver* loaded_driver() noexcept;

std::string describe(abi::Result result);
[[noreturn]] void throw_failure(abi::Result result, const char* action);

inline void check(abi::Result result, const char* action) {
  if (result != abi::Result::success) [[unlikely]]
    throw_failure(result, action);
}

// While any thread captures a graph, calls that allocate or wait fail and ruin that capture, unless the
// calling thread is in relaxed mode. Work on a capturing stream is recorded in either mode.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver& api) : api_(api) { api_.exchange_capture_mode(&mode_); }
  ~RelaxedCapture() { api_.exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  const Driver& api_;
  abi::CaptureMode mode_ = abi::CaptureMode::relaxed;
};

constexpr int max_devices = 256;

std::string version_text(int version);  // "13.0" for 13000

// Clocks and bus width in the driver's units, so that typical and real cards round alike.
void set_rates(DeviceInfo& info, int clock_khz, int memory_clock_khz, int memory_bus_bits);

}  // namespace manymat::cuda
