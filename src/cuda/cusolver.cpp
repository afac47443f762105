#include "cuda/cusolver.hpp"

namespace manymat::cuda {

// CUDA 12.0 came with cuSOLVER 11.4.
VendorLibrary Cusolver::open() { return {"cusolver", "libcusolver.so.12", "libcusolver.so.11", 11040}; }

void Cusolver::start(const VendorLibrary& library) {
#define MANYMAT_BIND(member, symbol, parameters) library.bind(member, #symbol);
  MANYMAT_CUSOLVER_FUNCTIONS(MANYMAT_BIND)
#undef MANYMAT_BIND
  Routines* routines = nullptr;
  int type = 0;
#define MANYMAT_BIND(member, symbol, parameters) library.bind(routines->member, #symbol);
#define MANYMAT_BIND_TYPE(...) \
  routines = &by_type[type++]; \
  MANYMAT_CUSOLVER_ROUTINES(__VA_ARGS__)
  MANYMAT_FOR_EACH_TYPE(MANYMAT_BIND_TYPE, MANYMAT_BIND)
#undef MANYMAT_BIND_TYPE
#undef MANYMAT_BIND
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
