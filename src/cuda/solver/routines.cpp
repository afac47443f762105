#include "cuda/solver/routines.hpp"

#include <algorithm>
#include <exception>
#include <future>

namespace manymat::cuda::solver {
namespace {

using abi::BlasView;
using abi::Half;

// On the host, where a new handle looks for scalars. A real type reads only the first part.
const void* one(Type type) {
  static constexpr float single[2] = {1, 0};
  static constexpr double wide[2] = {1, 0};
  return is_double(type) ? static_cast<const void*>(wide) : single;
}
constexpr double zero[2] = {};

// The batched routines take as many launches for a round as the others for one matrix, but use large matrices
// less well.
bool factorises_together(const Round& round) { return round.count > most_lanes && round.work.dims.n < 2048; }

bool substitutes_together(const Round& round) {
  constexpr int most_columns = 1 << 18;  // early releases of trsmBatched go wrong at twice as many
  const bool are_small = round.work.dims.n < 1024 && round.side_columns < 64;
  return round.count > (are_small ? 1 : 2 * most_lanes) && round.side_columns <= most_columns;
}

void follow(const Lane& follower, const Lane& leader) {
  check(driver().record_event(leader.event, leader.stream), "record an event");
  check(driver().wait_for_event(follower.stream, leader.event, 0), "wait for an event");
}

}  // namespace

int scratch_length(int device, Type type, Factorisation factorisation, Dims dims, int pitch) {
  if (factorisation == Factorisation::none) return 0;
  Cusolver& api = *cusolver(device);
  const Cusolver::Routines& routines = api.by_type[int(type)];
  const std::lock_guard lock(api.in_use);
  const DeviceScope scope(device);
  const RelaxedCapture relaxed(driver());
  const auto [m, n, k] = dims;
  const char* const action = "size its workspace";
  int length = 0, for_q = 0;
  if (factorisation == Factorisation::cholesky) {
    check(routines.potrf_length(api.handle, Half::lower, n, nullptr, pitch, &length), action);
  } else if (factorisation == Factorisation::lu) {
    check(routines.getrf_length(api.handle, m, n, nullptr, pitch, &length), action);
  } else {
    check(routines.geqrf_length(api.handle, m, n, nullptr, pitch, &length), action);
    if (k > 0)
      check(routines.orgqr_length(api.handle, m, k, std::min(m, n), nullptr, pitch, nullptr, &for_q), action);
  }
  if (std::min(length, for_q) < 0) check(abi::SolverResult::invalid_value, action);
  return std::max(length, for_q);
}

Routines::Routines(int device, Stream stream, Type type, Scratch scratch)
    : device_(device),
      blas_(*cublas(device)),
      solver_(*cusolver(device)),
      lock_(solver_.in_use, blas_.in_use),
      relaxed_(driver()),
      type_(type),
      scratch_(scratch) {
  // A stream that joins a capture stays in it to the end, where no other call could use it.
  if (scratch_.lanes > 1 && is_capturing(stream)) scratch_.lanes = 1;
  solver_.add_lanes(blas_, scratch_.lanes);
  solver_.lanes[0].stream = stream;
  for (int number = 0; number < scratch_.lanes; ++number) {
    const Lane& lane = solver_.lanes[number];
    check(solver_.set_stream(lane.solver, lane.stream), "take the stream");
    check(blas_.set_stream(lane.blas, lane.stream), "take the stream");
  }
}

void Routines::side_by_side(int used, const std::function<void()>& queue_work) {
  const std::vector<Lane>& lanes = solver_.lanes;
  for (int number = 1; number < used; ++number) follow(lanes[number], lanes[0]);
  // The lanes are joined even after a failure, or the workspace would be freed under them.
  std::exception_ptr failure;
  try {
    queue_work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  for (int number = 1; number < used; ++number) follow(lanes[0], lanes[number]);
  if (failure) std::rethrow_exception(failure);
}

void Routines::in_lanes(int count, const Task& task) {
  const int used = std::min(count, scratch_.lanes);
  side_by_side(used, [&] {
    for (int matrix = 0; matrix < count; ++matrix)
      task(matrix, solver_.lanes[matrix % used], scratch_.by_lane.of(matrix % used));
  });
}

void Routines::in_threads(int count, const Task& task) {
  const int used = std::min(count, scratch_.lanes);
  const auto run_lane = [&](int number) {
    const DeviceScope scope(device_);
    const RelaxedCapture relaxed(driver());
    for (int matrix = number; matrix < count; matrix += used)
      task(matrix, solver_.lanes[number], scratch_.by_lane.of(number));
  };
  side_by_side(used, [&] {
    std::vector<std::future<void>> others;
    for (int number = 1; number < used; ++number)
      others.push_back(std::async(std::launch::async, run_lane, number));
    run_lane(0);
    for (std::future<void>& other : others) other.get();
  });
}

void Routines::pin(std::size_t bytes) {
  for (int number = 0; number < scratch_.lanes; ++number) solver_.lanes[number].pin(bytes);
}

void Routines::factorise(const Round& round) {
  const Factorisation kind = round.recipe.factorisation;
  if (kind == Factorisation::none) return;
  const Cusolver::Routines& routines = solver_.by_type[int(type_)];
  const int m = round.work.dims.m, n = round.work.dims.n, pitch = round.pitch, length = scratch_.length;
  if (kind == Factorisation::cholesky && factorises_together(round))
    return check(routines.potrf_batched(solver_.handle, Half::lower, n, round.factor_pointers.of<void*>(0),
                                        pitch, round.infos.of<int>(0), round.count),
                 "factorise");
  in_lanes(round.count, [&](int matrix, const Lane& lane, void* work) {
    void* const a = round.factors.of(matrix);
    int* const info = round.infos.of<int>(matrix);
    if (kind == Factorisation::cholesky)
      check(routines.potrf(lane.solver, Half::lower, n, a, pitch, work, length, info), "factorise");
    else if (kind == Factorisation::lu)
      check(routines.getrf(lane.solver, m, n, a, pitch, work, round.pivots.of<int>(matrix), info),
            "factorise");
    else
      check(routines.geqrf(lane.solver, m, n, a, pitch, round.reflectors.of(matrix), work, length, info),
            "factorise");
  });
}

void Routines::form_q(const Round& round) {
  const Dims dims = round.work.dims;
  in_lanes(round.count, [&](int matrix, const Lane& lane, void* work) {
    check(solver_.by_type[int(type_)].orgqr(
              lane.solver, dims.m, dims.k, std::min(dims.m, dims.n), round.factors.of(matrix), round.pitch,
              round.reflectors.of(matrix), work, scratch_.length, round.infos.of<int>(matrix)),
          "form Q");
  });
}

void Routines::substitute(const Round& round, const Procedure& procedure) {
  const Cublas::Routines& routines = blas_.by_type[int(type_)];
  const int n = round.work.dims.n, k = round.side_columns, pitch = round.pitch;
  const auto in_turn = [&](const auto& solve) {
    for (const auto& step : procedure.substitutions)
      if (step) check(solve(step->side, step->half, step->view, step->diagonal), "substitute");
  };
  if (substitutes_together(round))
    return in_turn([&](abi::Side side, auto... triangle) {
      return routines.trsm_batched(solver_.lanes[0].blas, side, triangle..., n, k, one(type_),
                                   round.factor_pointers.of<void*>(0), pitch,
                                   round.side_pointers.of<void*>(0), pitch, round.count);
    });
  in_lanes(round.count, [&](int matrix, const Lane& lane, void* /*scratch*/) {
    void *const a = round.factors.of(matrix), *const b = round.sides.of(matrix);
    in_turn([&](abi::Side side, auto... triangle) {
      return k == 1 ? routines.trsv(lane.blas, triangle..., n, a, pitch, b, 1)
                    : routines.trsm(lane.blas, side, triangle..., n, k, one(type_), a, pitch, b, pitch);
    });
  });
}

void Routines::multiply(int count, Dims dims, Matrices a, Matrices b, Matrices products) {
  const abi::DataType type = data_type(type_);
  const auto stride = [&](const Matrices& x) { return x.arrays.stride / size_of(type_); };
  check(blas_.multiply(solver_.lanes[0].blas, a.view, b.view, dims.m, dims.n, dims.k, one(type_),
                       a.arrays.data, type, a.pitch, stride(a), b.arrays.data, type, b.pitch, stride(b), zero,
                       products.arrays.data, type, products.pitch, stride(products), count,
                       arithmetic_for(type_), abi::Algorithm::any),
        "multiply");
}

void Routines::multiply_by_adjoint(const Round& round) {
  const int n = round.work.dims.n, pitch = round.pitch;
  // In four panels, which leave out half of the terms: the zeros of V, and the upper triangle.
  const int panel = kernel::round_up(kernel::ceil_div(n, 4), 256);
  for (int first = 0; first < n; first += panel) {
    const Long corner = (Long{first} * pitch + first) * size_of(type_);
    const kernel::vendor::Arrays v{round.sides.data + corner, round.sides.stride};
    multiply(round.count, {n - first, std::min(panel, n - first), n - first}, {v, pitch},
             {v, pitch, BlasView::adjoint}, {{round.products.data + corner, round.products.stride}, pitch});
  }
}

}  // namespace manymat::cuda::solver
