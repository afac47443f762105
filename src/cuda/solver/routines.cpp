#include "cuda/solver/routines.hpp"

#include <algorithm>
#include <exception>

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
    : blas_(*cublas(device)),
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

void Routines::in_lanes(int count, const Task& task) {
  const std::vector<Lane>& lanes = solver_.lanes;
  const int used = std::min(count, scratch_.lanes);
  for (int number = 1; number < used; ++number) follow(lanes[number], lanes[0]);
  // The lanes are joined even after a failure, or the workspace would be freed under them.
  std::exception_ptr failure;
  try {
    for (int matrix = 0; matrix < count; ++matrix)
      task(matrix, lanes[matrix % used], scratch_.by_lane.of(matrix % used));
  } catch (const std::runtime_error&) {
    failure = std::current_exception();
  }
  for (int number = 1; number < used; ++number) follow(lanes[0], lanes[number]);
  if (failure) std::rethrow_exception(failure);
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
      if (step) check(solve(step->half, step->view, step->diagonal), "substitute");
  };
  if (substitutes_together(round))
    return in_turn([&](auto... triangle) {
      return routines.trsm_batched(solver_.lanes[0].blas, abi::Side::left, triangle..., n, k, one(type_),
                                   round.factor_pointers.of<void*>(0), pitch,
                                   round.side_pointers.of<void*>(0), pitch, round.count);
    });
  in_lanes(round.count, [&](int matrix, const Lane& lane, void* /*scratch*/) {
    void *const a = round.factors.of(matrix), *const b = round.sides.of(matrix);
    in_turn([&](auto... triangle) {
      return k == 1 ? routines.trsv(lane.blas, triangle..., n, a, pitch, b, 1)
                    : routines.trsm(lane.blas, abi::Side::left, triangle..., n, k, one(type_), a, pitch, b,
                                    pitch);
    });
  });
}

void Routines::multiply_by_adjoint(const Round& round) {
  const int n = round.work.dims.n, pitch = round.pitch, bytes = size_of(type_);
  const abi::DataType type = data_type(type_);
  const Long stride = round.sides.stride / bytes;
  // In four panels, which leave out half of the terms: the zeros of V, and the upper triangle.
  const int panel = kernel::round_up(kernel::ceil_div(n, 4), 256);
  for (int first = 0; first < n; first += panel) {
    const Long corner = (Long{first} * pitch + first) * bytes;
    const char* const v = round.sides.data + corner;
    check(blas_.multiply(solver_.lanes[0].blas, BlasView::plain, BlasView::adjoint, n - first,
                         std::min(panel, n - first), n - first, one(type_), v, type, pitch, stride, v, type,
                         pitch, stride, zero, round.products.data + corner, type, pitch,
                         round.products.stride / bytes, round.count, arithmetic_for(type_),
                         abi::Algorithm::any),
          "multiply");
  }
}

}  // namespace manymat::cuda::solver
