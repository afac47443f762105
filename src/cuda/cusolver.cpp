#include "cuda/cusolver.hpp"

#include <new>
#include <utility>

namespace manymat::cuda {

// CUDA 12.0 came with cuSOLVER 11.4.
VendorLibrary Cusolver::open() { return {"cusolver", "libcusolver.so.12", "libcusolver.so.11", 11040}; }

void Cusolver::bind(const VendorLibrary& library) {
  MANYMAT_BIND_ALL(MANYMAT_CUSOLVER_FUNCTIONS, MANYMAT_CUSOLVER_ROUTINES)
  if (library.version < 11071) return;
  MANYMAT_CUSOLVER_RECENT(MANYMAT_BIND_FUNCTION)
}

void Cusolver::start() {
  make_once(handle, create, "start");
  make_once(settings, create_settings, "start");
}

void Lane::pin(std::size_t bytes) {
  if (bytes <= pinned_bytes) return;
  pinned_bytes = 0;
  if (pinned != nullptr) check(driver().free_host(std::exchange(pinned, nullptr)), "free pinned memory");
  void* made = nullptr;
  const abi::Result result = driver().allocate_host(&made, bytes, abi::host_portable);
  if (result == abi::Result::out_of_memory) throw std::bad_alloc();
  check(result, "pin host memory");
  pinned = made;
  pinned_bytes = bytes;
}

void Cusolver::add_lanes(const Cublas& blas, int count) {
  if (int(lanes.size()) < count) lanes.resize(count);
  lanes[0].solver = handle;
  lanes[0].settings = settings;
  lanes[0].blas = blas.handle;
  for (int number = 0; number < count; ++number) {
    Lane& lane = lanes[number];
    make_once(lane.solver, create, "start");
    make_once(lane.settings, create_settings, "start");
    make_once(lane.blas, blas.create, "start");
    make_once(lane.event, driver().create_event, "create an event", abi::event_untimed);
    if (number > 0)
      make_once(lane.stream, driver().create_stream, "create a stream", abi::stream_non_blocking);
  }
}

Cusolver* cusolver(int device) { return started_on<Cusolver>(device); }

void check(abi::SolverResult result, const char* action) {
  if (result == abi::SolverResult::out_of_memory) throw std::bad_alloc();
  if (result != abi::SolverResult::success)
    throw std::runtime_error(std::string("cuSOLVER failed to ") + action + ", with status " +
                             std::to_string(int(result)));
}

}  // namespace manymat::cuda
