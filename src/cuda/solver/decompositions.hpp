// cuSOLVER's spectral routines behind one signature.
#pragma once

#include "cuda/cusolver.hpp"
#include "job/job.hpp"

namespace manymat::cuda::solver {

enum class Routine { syevd, syev_batched, gesvdp, gesvd, geev };

// Of an m x n matrix, into k vectors. Each pitch is the number of rows.
struct Decomposition {
  Routine routine;
  Type type;
  Dims dims;
  int count = 1;
  void *matrix = nullptr, *values = nullptr, *vectors = nullptr, *right = nullptr;
  int* outcome = nullptr;
};

struct Needs {
  std::size_t on_device = 0, on_host = 0;  // bytes

  void cover(Needs other);
};

Needs needs_of(const Decomposition& decomposition, int device);

struct Answer {
  abi::SolverResult result;
  double perturbation;  // that gesvdp added to the singular values
};

// `scratch` and the lane's pinned memory must cover `needs`.
Answer decompose(const Cusolver& api, const Decomposition& decomposition, const Lane& lane, void* scratch,
                 Needs needs);

}  // namespace manymat::cuda::solver
