// The measurement update of a bank of Kalman filters, a thread to each. No intermediate leaves the registers.
#pragma once

#include <manymat/device.cuh>

inline constexpr int states = 6, sensors = 3;

// The filters share the measurement matrix H and its noise R. Their means and covariances change in place.
extern "C" __global__ void kalman_update(float* means, float* covariances, const float* measurements,
                                         const float* model, const float* noise, int* statuses, int count) {
  namespace md = manymat::device;
  const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const auto x = md::load<states, 1>(means + i * states);
  const auto p = md::load<states>(covariances + i * states * states);
  const auto z = md::load<sensors, 1>(measurements + i * sensors);
  const auto h = md::load<sensors, states>(model);

  // The gain is K = P Hᵀ S⁻¹, where S = H P Hᵀ + R.
  const auto hp = h * p;
  const auto [solution, status] = md::solve_pos(hp * md::transpose(h) + md::load<sensors>(noise), hp);
  const auto gain = md::transpose(solution);

  md::store(x + gain * (z - h * x), means + i * states);
  md::store(p - gain * hp, covariances + i * states * states);
  statuses[i] = status;
}
