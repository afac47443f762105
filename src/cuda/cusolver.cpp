#include "cuda/cusolver.hpp"

namespace manymat::cuda {

// CUDA 12.0 came with cuSOLVER 11.4.
VendorLibrary Cusolver::open() { return {"cusolver", "libcusolver.so.12", "libcusolver.so.11", 11040}; }

void Cusolver::start(const VendorLibrary& library) {
  MANYMAT_BIND_ALL(MANYMAT_CUSOLVER_FUNCTIONS, MANYMAT_CUSOLVER_ROUTINES)
  abi::SolverHandle made = nullptr;
  check(create(&made), "start");
  handle = made;
}

void Cusolver::add_lanes(const Cublas& blas, int count) {
  if (int(lanes.size()) < count) lanes.resize(count);
  lanes[0].solver = handle;
  lanes[0].blas = blas.handle;
  // What a failure leaves undone is made by the next call.
  const auto make = [](void*& object, const auto& create_in, const char* action, auto... flags) {
    void* made = object;
    if (made == nullptr) check(create_in(&made, flags...), action);
    object = made;
  };
  for (int number = 0; number < count; ++number) {
    Lane& lane = lanes[number];
    make(lane.solver, create, "start");
    make(lane.blas, blas.create, "start");
    make(lane.event, driver().create_event, "create an event", abi::event_untimed);
    if (number > 0) make(lane.stream, driver().create_stream, "create a stream", abi::stream_non_blocking);
  }
}

Cusolver* cusolver(int device) { return started_on<Cusolver>(device); }

void check(abi::SolverResult result, const char* action) {
  if (result != abi::SolverResult::success)
    throw std::runtime_error(std::string("cuSOLVER failed to ") + action + ", with status " +
                             std::to_string(int(result)));
}

}  // namespace manymat::cuda
