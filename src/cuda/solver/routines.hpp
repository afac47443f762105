// cuSOLVER's and cuBLAS's routines over all the matrices of a round.
#pragma once

#include <functional>

#include "cuda/cusolver.hpp"
#include "cuda/solver/procedure.hpp"

namespace manymat::cuda::solver {

// One large factorisation leaves much of the GPU idle, so a few run side by side.
inline constexpr int most_lanes = 4;

// The entries of workspace that cuSOLVER needs in each lane.
int scratch_length(int device, Type type, Factorisation factorisation, Dims dims, int pitch);

// Has the device's handles to itself while it lives. The work is ordered on `stream`.
class Routines {
 public:
  struct Scratch {
    kernel::vendor::Arrays by_lane;
    int length = 0, lanes = 1;
  };

  struct Matrices {
    kernel::vendor::Arrays arrays;
    int pitch;
    abi::BlasView view = abi::BlasView::plain;
  };

  using Task = std::function<void(int matrix, const Lane& lane, void* scratch)>;

  Routines(int device, Stream stream, Type type, Scratch scratch);

  void factorise(const Round& round);
  void form_q(const Round& round);
  void substitute(const Round& round, const Procedure& procedure);
  // The lower triangle of V Vᴴ, for the upper triangular V in the sides.
  void multiply_by_adjoint(const Round& round);
  // Each product is m x n, and has k terms.
  void multiply(int count, Dims dims, Matrices a, Matrices b, Matrices products);

  // Gives each lane that much pinned memory.
  void pin(std::size_t bytes);
  // For routines that wait, and so overlap only if each lane has a thread.
  void in_threads(int count, const Task& task);

 private:
  void in_lanes(int count, const Task& task);
  void side_by_side(int used, const std::function<void()>& queue_work);

  int device_;
  Cublas& blas_;
  Cusolver& solver_;
  std::scoped_lock<std::mutex, std::mutex> lock_;
  RelaxedCapture relaxed_;
  Type type_;
  Scratch scratch_;
};

}  // namespace manymat::cuda::solver
