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
enum class Property : int { major = 0, minor = 1, patch = 2 };
enum class BlasResult : int;
enum class SolverResult : int;
}  // namespace abi

void check(abi::BlasResult result, const char* action);
// Running out of memory throws std::bad_alloc.
void check(abi::SolverResult result, const char* action);

// Expands a list of routines for each type, in the order of Type. The last word names "generate Q".
#define MANYMAT_FOR_EACH_TYPE(LIST, X) \
  LIST(X, void, S, orgqr) LIST(X, void, D, orgqr) LIST(X, void, C, ungqr) LIST(X, void, Z, ungqr)

// The start of an API's bind(library): binds its members, and those of each entry of its `by_type`.
#define MANYMAT_BIND_ALL(FUNCTIONS, ROUTINES) \
  FUNCTIONS(MANYMAT_BIND_FUNCTION)            \
  Routines* routines = by_type;               \
  MANYMAT_FOR_EACH_TYPE(MANYMAT_BIND_TYPE, ROUTINES)
#define MANYMAT_BIND_FUNCTION(member, symbol, parameters) library.bind(member, #symbol);
#define MANYMAT_BIND_ROUTINE(member, symbol, parameters) library.bind(routines->member, #symbol);
#define MANYMAT_BIND_TYPE(ROUTINES, ...) ROUTINES(MANYMAT_BIND_ROUTINE, __VA_ARGS__)++ routines;

struct VendorLibrary : SharedLibrary {
  int version = 0;  // 12013 for 12.1.3

  // Prefers the file that suits the driver. Throws if there is none, or if it is too old.
  VendorLibrary(const std::string& name, const char* for_cuda_13, const char* for_cuda_12, int oldest);
};

// Creates the object unless it exists. A failure leaves it for the next call to make.
template <class Create, class... Flags>
void make_once(void*& object, Create create, const char* action, Flags... flags) {
  void* made = object;
  if (made == nullptr) check(create(&made, flags...), action);
  object = made;
}

// The library's functions and handles on one device, or null. That it is missing is found out once, but one
// that does not start, as during a capture or while memory is short, is tried again by the next call.
// Api has open(), bind(library), start(), `in_use` and `loss`.
template <class Api>
Api* started_on(int device) {
  enum class State { unknown, missing, bound, started };
  struct Entry {
    Api api;
    std::atomic<State> state = State::unknown;
  };
  static Entry* const entries = new Entry[max_devices];  // outlive threads that still run at exit
  auto& [api, state] = entries[device];
  try {
    if (state == State::unknown) {
      // Opened before the lock is taken, because the library locator may need Python's.
      const VendorLibrary library = Api::open();
      const std::lock_guard lock(api.in_use);
      if (state == State::unknown) api.bind(library), state = State::bound;
    }
    if (state == State::bound) {
      const std::lock_guard lock(api.in_use);
      const DeviceScope scope(device);
      const RelaxedCapture relaxed(driver());
      if (state == State::bound) api.start(), state = State::started;
    }
  } catch (const std::exception& error) {
    State before = State::unknown;
    state.compare_exchange_strong(before, State::missing);
    log(std::string(Api::loss) + ": " + error.what());
  }
  return state == State::started ? &api : nullptr;
}

}  // namespace manymat::cuda
