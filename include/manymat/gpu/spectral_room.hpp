// Where the spectral forms by panels keep their scratch, for an m x n matrix with m >= n. All is in elements.
#pragma once

#include "manymat/gpu/launch.hpp"

namespace manymat::kernel {

struct SpectralRoom {
  Dims dims;
  Panels plan;
  int element_bytes;

  // Of the rank-one updates that a reduction saves up.
  MANYMAT_ANYWHERE int most_terms() const { return larger(plan.width, 16); }

  // The entries in one line of the cache.
  MANYMAT_ANYWHERE int strip() const { return 128 / element_bytes; }

  // Vectors, which want shared memory. Each is whole strips, and a little more against bank conflicts.
  MANYMAT_ANYWHERE int vector(int length) const { return round_up(length, 32) + strip() / 8; }
  MANYMAT_ANYWHERE Long taus(int side) const { return Long{1 + side} * vector(dims.n); }  // after the zeros
  MANYMAT_ANYWHERE Long bands() const { return taus(2); }
  MANYMAT_ANYWHERE Long dots() const { return bands() + Long{2} * vector(dims.n); }
  MANYMAT_ANYWHERE Long sums() const { return dots() + most_terms(); }
  MANYMAT_ANYWHERE Long terms(int side) const {
    return sums() + larger(vector(dims.m), 16 * strip()) + Long{side} * most_terms() * vector(dims.m);
  }
  MANYMAT_ANYWHERE Long all_vectors() const { return terms(1) + Long{most_terms()} * vector(dims.n); }

  // Matrices, behind the room in which reflections act together.
  MANYMAT_ANYWHERE int rows() const { return round_up(dims.m, 8); }
  MANYMAT_ANYWHERE int pitch() const { return round_up(dims.n, strip()); }
  MANYMAT_ANYWHERE Long matrix() const {
    return Long{plan.span} * round_up(2 * plan.span + larger(dims.n, dims.k) + 16, 32);
  }
  MANYMAT_ANYWHERE int real_pitch() const { return round_up(dims.n, 32); }
  MANYMAT_ANYWHERE Long real_matrices() const { return matrix() + Long{rows()} * pitch(); }
  MANYMAT_ANYWHERE Long all_matrices(int real_count, bool is_complex) const {
    return real_matrices() + Long{real_count} * dims.n * real_pitch() / (is_complex ? 2 : 1);
  }
};

}  // namespace manymat::kernel
