// The driver's device, contexts, memory and events. Device memory is host memory, and nothing is queued.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "exports.hpp"

namespace manymat::emulator {
namespace {

using abi::Result;
using Clock = std::chrono::steady_clock;

constexpr std::size_t largest_allocation = std::size_t(16) << 30;
constexpr int memory_bus_bits = 256;  // divides every card's, so the bandwidth comes out exact

char primary_context, only_pool, side_stream;  // only their addresses matter
thread_local int context_depth = 0;
thread_local abi::CaptureMode capture_mode = abi::CaptureMode::global;
thread_local std::string last_reason;
std::mutex pinning;
std::map<const void*, std::size_t> pinned_bytes;

template <class Value>
Result give(Value* to, std::type_identity_t<Value> value) {
  *to = value;
  return Result::success;
}

void* pointer(abi::DevicePointer address) { return reinterpret_cast<void*>(address); }
Clock::time_point& time_of(abi::Event event) { return *static_cast<Clock::time_point*>(event); }

// All ones is NaN in every floating-point type, so reading memory before writing it shows.
Result allocate_garbage(void** memory, std::size_t bytes) {
  if (const Result result = require_context(); result != Result::success) return result;
  if (bytes > largest_allocation || posix_memalign(memory, 256, bytes) != 0) {
    return fail(Result::out_of_memory, "out of memory");
  }
  std::memset(*memory, 0xFF, bytes);
  return Result::success;
}

Result copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return require_context();
}

}  // namespace

Result fail(Result result, const std::string& reason) {
  last_reason = reason;
  return result;
}

Result require_context() {
  return context_depth > 0 ? Result::success : fail(Result::invalid_context, "no context is current");
}

bool is_pinned(const void* memory, std::size_t bytes) {
  const std::lock_guard lock(pinning);
  const auto found = pinned_bytes.find(memory);
  return found != pinned_bytes.end() && bytes <= found->second;
}

const cuda::DeviceInfo& emulated_device() {
  static const cuda::DeviceInfo& device = *[] {
    const char* arch = std::getenv("MANYMAT_EMULATOR_ARCH");
    return &cuda::typical_device(arch && *arch ? int(std::strtol(arch, nullptr, 10)) : 90);
  }();
  return device;
}

extern "C" {

int manymat_is_capturing = 0;

Result cuInit(unsigned) {
  try {
    emulated_device();
    return Result::success;
  } catch (const std::invalid_argument& error) {
    return fail(Result::invalid_value, std::string("MANYMAT_EMULATOR_ARCH: ") + error.what());
  }
}

Result cuDriverGetVersion(int* version) { return give(version, 13000); }
Result cuGetErrorName(Result, const char** name) { return give(name, "emulator"); }
Result cuGetErrorString(Result, const char** text) { return give(text, last_reason.c_str()); }
Result cuDeviceGetCount(int* count) { return give(count, 1); }

Result cuDeviceGet(int* device, int ordinal) {
  return ordinal == 0 ? give(device, 0) : fail(Result::invalid_device, "there is only device 0");
}

Result cuDeviceGetName(char* name, int capacity, int) {
  std::snprintf(name, capacity, "%s (emulated)", emulated_device().name.c_str());
  return Result::success;
}

Result cuDeviceGetAttribute(int* value, abi::DeviceAttribute attribute, int) {
  using Attribute = abi::DeviceAttribute;
  const cuda::DeviceInfo& card = emulated_device();
  switch (attribute) {
    case Attribute::clock_khz: return give(value, std::lround(card.cycles_per_ns * 1e6));
    case Attribute::multiprocessors: return give(value, card.multiprocessors);
    case Attribute::memory_clock_khz:
      return give(value, std::lround(card.bytes_per_ns * 4e6 / memory_bus_bits));
    case Attribute::memory_bus_bits: return give(value, memory_bus_bits);
    case Attribute::threads_per_multiprocessor: return give(value, card.threads_per_multiprocessor);
    case Attribute::major: return give(value, card.arch / 10);
    case Attribute::minor: return give(value, card.arch % 10);
    case Attribute::shared_per_multiprocessor: return give(value, card.shared_per_multiprocessor);
    case Attribute::registers_per_multiprocessor: return give(value, card.registers_per_multiprocessor);
    case Attribute::float64_slowdown: return give(value, card.float64_slowdown);
    case Attribute::shared_per_block: return give(value, card.shared_per_block);
    case Attribute::blocks_per_multiprocessor: return give(value, card.blocks_per_multiprocessor);
    case Attribute::has_pools: return give(value, 1);
  }
  return fail(Result::invalid_value, "unknown device attribute");
}

Result cuDevicePrimaryCtxRetain(abi::Context* context, int) { return give(context, &primary_context); }
Result cuCtxGetCurrent(abi::Context* context) {
  return give(context, context_depth > 0 ? &primary_context : nullptr);
}

Result cuCtxGetDevice(int* device) {
  *device = 0;
  return require_context();
}

Result cuCtxPushCurrent_v2(abi::Context context) {
  if (context != &primary_context) return fail(Result::invalid_context, "unknown context");
  ++context_depth;
  return Result::success;
}

Result cuCtxPopCurrent_v2(abi::Context* context) {
  if (context_depth == 0) return require_context();
  --context_depth;
  return give(context, &primary_context);
}

Result cuStreamIsCapturing(Stream, abi::CaptureStatus* status) {
  *status = manymat_is_capturing != 0 ? abi::CaptureStatus::active : abi::CaptureStatus::none;
  return require_context();
}

Result cuThreadExchangeStreamCaptureMode(abi::CaptureMode* mode) {
  return give(mode, std::exchange(capture_mode, *mode));
}
Result cuStreamSynchronize(Stream) {
  return manymat_is_capturing != 0 ? fail(Result::invalid_value, "a capture cannot wait") : require_context();
}
Result cuStreamCreate(Stream* stream, unsigned) { return give(stream, &side_stream); }
Result cuStreamWaitEvent(Stream, abi::Event, unsigned) { return require_context(); }

Result cuMemPoolCreate(abi::Pool* pool, const abi::PoolProperties*) { return give(pool, &only_pool); }
Result cuMemPoolSetAttribute(abi::Pool, abi::PoolAttribute, void*) { return Result::success; }

Result cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  const Result result = allocate_garbage(memory, bytes);
  const std::lock_guard lock(pinning);
  if (result == Result::success) pinned_bytes[*memory] = bytes;
  return result;
}

Result cuMemFreeHost(void* memory) {
  const std::lock_guard lock(pinning);
  if (pinned_bytes.erase(memory) == 0) return fail(Result::invalid_value, "that memory is not pinned");
  std::free(memory);
  return require_context();
}

Result cuMemAlloc_v2(abi::DevicePointer* address, std::size_t bytes) {
  void* memory = nullptr;
  const Result result = allocate_garbage(&memory, bytes);
  *address = reinterpret_cast<abi::DevicePointer>(memory);
  return result;
}

Result cuMemFree_v2(abi::DevicePointer address) {
  std::free(pointer(address));
  return require_context();
}

Result cuMemAllocFromPoolAsync(abi::DevicePointer* address, std::size_t bytes, abi::Pool, Stream) {
  return cuMemAlloc_v2(address, bytes);
}

Result cuMemFreeAsync(abi::DevicePointer address, Stream) { return cuMemFree_v2(address); }

Result cuMemsetD8Async(abi::DevicePointer address, unsigned char value, std::size_t bytes, Stream) {
  std::memset(pointer(address), value, bytes);
  return require_context();
}

Result cuMemcpyHtoDAsync_v2(abi::DevicePointer to, const void* from, std::size_t bytes, Stream) {
  return copy(pointer(to), from, bytes);
}

Result cuMemcpyDtoHAsync_v2(void* to, abi::DevicePointer from, std::size_t bytes, Stream) {
  return copy(to, pointer(from), bytes);
}

Result cuEventCreate(abi::Event* event, unsigned) {
  return context_depth > 0 ? give(event, new Clock::time_point) : require_context();
}

Result cuEventDestroy_v2(abi::Event event) {
  delete &time_of(event);
  return Result::success;
}

Result cuEventRecord(abi::Event event, Stream) { return give(&time_of(event), Clock::now()); }
Result cuEventSynchronize(abi::Event) { return Result::success; }

Result cuEventElapsedTime(float* ms, abi::Event start, abi::Event stop) {
  return give(ms, std::chrono::duration<float, std::milli>(time_of(stop) - time_of(start)).count());
}

}  // extern "C"
}  // namespace manymat::emulator
