// A SpectralRoom, as a kernel finds it.
#pragma once

#include "manymat/gpu/patch.hpp"
#include "manymat/gpu/spectral_room.hpp"

namespace manymat::kernel::blocked {

template <class S, Panels Plan>
class Room {
  using Real = RealOf<S>;

 public:
  Dims dims;

  template <class Frame>
  MANYMAT_INLINE Room(const Frame& frame, Dims extents)
      : dims(extents), vectors_(frame.vectors), spare_(frame.spare) {}

  MANYMAT_INLINE SpectralRoom layout() const { return {dims, Plan, sizeof(S)}; }
  MANYMAT_INLINE int extent(int side) const { return side == 0 ? dims.m : dims.n; }

  MANYMAT_INLINE S* vectors() const { return known_shared<Plan.shares_vectors>(vectors_); }
  MANYMAT_INLINE S* taus(int side) const { return vectors() + layout().taus(side); }
  MANYMAT_INLINE S* dots() const { return vectors() + layout().dots(); }
  MANYMAT_INLINE S* sums() const { return vectors() + layout().sums(); }
  MANYMAT_INLINE Real* band(int number) const {
    return reinterpret_cast<Real*>(vectors() + layout().bands()) + number * layout().vector(dims.n);
  }
  MANYMAT_INLINE Grid<S> terms(int side) const {
    return {vectors() + layout().terms(side), layout().vector(extent(side)), 1};
  }

  // With n columns, and any number of rows.
  template <class T>
  MANYMAT_INLINE Grid<T> zeros() const {
    return {reinterpret_cast<T*>(vectors()), 0, 1};
  }

  MANYMAT_INLINE S* spare() const { return spare_; }
  MANYMAT_INLINE Grid<S> reflections() const { return {spare_ + layout().matrix(), layout().pitch(), 1}; }
  MANYMAT_INLINE Grid<Real> real_matrix(int number) const {
    const int pitch = layout().real_pitch();
    return {reinterpret_cast<Real*>(spare_ + layout().real_matrices()) + Long{number} * dims.n * pitch, pitch,
            1};
  }

 private:
  S *vectors_, *spare_;
};

}  // namespace manymat::kernel::blocked
