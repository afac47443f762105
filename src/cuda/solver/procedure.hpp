// Each direct program in the terms of cuSOLVER and cuBLAS.
#pragma once

#include <optional>

#include "cuda/cublas.hpp"
#include "job/job.hpp"
#include "manymat/vendor/round.hpp"

namespace manymat::cuda::solver {

using kernel::vendor::Factorisation;
using kernel::vendor::Recipe;
using kernel::vendor::Result;
using kernel::vendor::Round;
using kernel::vendor::Sides;

// Solves view(T) X = B in place, or for a square B X view(T) = B, where T is that half of the factors.
struct Substitution {
  abi::Half half;
  abi::BlasView view = abi::BlasView::plain;
  abi::Diagonal diagonal = abi::Diagonal::stored;
  abi::Side side = abi::Side::left;
};

struct Procedure {
  Recipe recipe;
  std::optional<Substitution> substitutions[2];
};

// Also turns the operands of `work`, a copy of the job's, to the views that the procedure is about.
Procedure procedure_for(const Job& job, kernel::Work& work);

}  // namespace manymat::cuda::solver
