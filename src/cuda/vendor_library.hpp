// What cuBLAS and cuSOLVER have in common: how they are found, checked and started.
#pragma once

#include <atomic>
#include <mutex>
#include <stdexcept>

#include "cuda/driver.hpp"
#include "support/library.hpp"
#include "support/log.hpp"

namespace manymat::cuda {
namespace abi {
enum class Property : int { major = 0, minor = 1 };
}

// Expands a list of routines for each type, in the order of Type. The last word names "generate Q".
#define MANYMAT_FOR_EACH_TYPE(LIST, X) \
  LIST(X, void, S, orgqr) LIST(X, void, D, orgqr) LIST(X, void, C, ungqr) LIST(X, void, Z, ungqr)

// The start of an API's start(library): binds its members, and those of each entry of its `by_type`.
#define MANYMAT_BIND_ALL(FUNCTIONS, ROUTINES) \
  FUNCTIONS(MANYMAT_BIND_FUNCTION)            \
  Routines* routines = by_type;               \
  MANYMAT_FOR_EACH_TYPE(MANYMAT_BIND_TYPE, ROUTINES)
#define MANYMAT_BIND_FUNCTION(member, symbol, parameters) library.bind(member, #symbol);
#define MANYMAT_BIND_ROUTINE(member, symbol, parameters) library.bind(routines->member, #symbol);
#define MANYMAT_BIND_TYPE(ROUTINES, ...) ROUTINES(MANYMAT_BIND_ROUTINE, __VA_ARGS__)++ routines;

struct VendorLibrary : SharedLibrary {
  int version = 0;  // 12010 for 12.1

  // Prefers the file that suits the driver. Throws if there is none, or if it is too old.
  VendorLibrary(const std::string& name, const char* for_cuda_13, const char* for_cuda_12, int oldest);
};

// The library's functions and handles on one device, or null where it is missing or does not start. That is
// found out once. Api has open(), start(library), is_started(), `in_use` and `loss`.
template <class Api>
Api* started_on(int device) {
  struct Entry {
    Api api;
    std::atomic<bool> is_settled = false;
  };
  static Entry* const entries = new Entry[max_devices];  // outlive threads that still run at exit
  auto& [api, is_settled] = entries[device];
  if (!is_settled.load(std::memory_order_acquire)) {
    try {
      // Opened before the lock is taken, because the library locator may need Python's.
      const VendorLibrary library = Api::open();
      const std::lock_guard lock(api.in_use);
      const DeviceScope scope(device);
      const RelaxedCapture relaxed(driver());
      if (!api.is_started()) api.start(library);
    } catch (const std::runtime_error& error) {
      log(std::string(Api::loss) + ": " + error.what());
    }
    is_settled.store(true, std::memory_order_release);
  }
  return api.is_started() ? &api : nullptr;
}

}  // namespace manymat::cuda
