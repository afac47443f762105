// Checks and solves that the adapters of the factorisations share.
#pragma once

#include "cpu/lapack/adapter.hpp"

namespace manymat::cpu::lapack {

// BLAS divides by multiplying with reciprocals, which must neither overflow nor lose digits.
template <class T>
bool has_tame_diagonal(Matrix<T> a) {
  constexpr auto least = 4 * kernel::FormatOf<T>::least_normal;
  for (int k = 0; k < std::min(a.rows, a.columns); ++k) {
    const auto size = kernel::sum_of_parts(a(k, k));
    if (size != 0 && !(size >= least && size <= 1 / least)) return false;
  }
  return true;
}

template <class T>
void require_nonzero_diagonal(Entry<T>& entry, Matrix<T> a) {
  for (int k = 0; k < std::min(a.rows, a.columns); ++k)
    entry.verdict.fail_if(kernel::is_zero(a(k, k)), k + 1);
}

enum class View { plain, adjoint };
enum class Diagonal : char { stored = 'N', unit = 'U' };

// Solves view(T) X = B in place, where T is that part of the matrix. BLAS sees Xᵀ view(Tᵀ) = Bᵀ.
template <class T>
void solve_with(Held<T> t, Part part, View view, Diagonal diagonal, Matrix<T> b) {
  const char half = t.stored_part(part) == Part::lower ? 'U' : 'L';
  const bool transposes = t.is_transposed == (view == View::plain);
  const bool conjugates = kernel::is_complex<T> && t.is_conjugated != (view == View::adjoint);
  // trsm starts by packing the triangle, which takes as long as solving for a few columns.
  const int few = kernel::is_complex<T> ? std::min(1 + b.rows / 50, 4) : std::min(1 + b.rows / 128, 3);
  const bool is_vector = b.columns <= few;  // and a vector can only stand on the right
  const char way = transposes == is_vector ? 'N' : conjugates ? 'C' : 'T';
  // BLAS has no conjugate without a transpose.
  const auto conjugate = [&] {
    for (int r = 0; r < b.rows && conjugates && way == 'N'; ++r)
      for (int c = 0; c < b.columns; ++c) b(r, c) = kernel::conjugate(b(r, c));
  };
  conjugate();
  if (is_vector)
    for (int c = 0; c < b.columns; ++c)
      call<T>(Routine::trsv, half, way, diagonal, b.rows, t.stored.data, int(t.stored.pitch), &b(0, c),
              int(b.pitch));
  else
    call<T>(Routine::trsm, 'R', half, way, diagonal, b.columns, b.rows, T(1), t.stored.data,
            int(t.stored.pitch), b.data, int(b.pitch));
  conjugate();
}

// Input 0, as triangles from the user, which must be finite and have no zero on the diagonal. A copy or a
// check would each take as long as solving for one column, so it is read where it lies, and only once.
template <class T>
class GivenTriangles {
 public:
  GivenTriangles(Entry<T>& entry, Part part, Diagonal diagonal = Diagonal::stored)
      : entry_(entry), t_(entry.borrow(0)), part_(part), diagonal_(diagonal) {
    if (diagonal == Diagonal::unit) return;
    require_nonzero_diagonal(entry, t_.stored);
    is_tame_ = has_tame_diagonal(t_.stored);
  }

  // Calls f, which solves with every triangle, unless the entry has failed or is declined.
  template <class F>
  Outcome solve(Matrix<T> b, const F& f) {
    bool is_proved = is_tame_ && entry_.is_sound() && b.columns > 0;
    if (is_proved)
      f([&](Part part, View view, Diagonal diagonal) {
        solve_with(t_, part, view, diagonal, b);
        // Each entry of the triangle has met one of these, and would have spoilt another.
        for (int r = 0; r < b.rows; ++r) is_proved &= kernel::is_finite(b(r, 0)) && !kernel::is_zero(b(r, 0));
      });
    if (!is_proved) entry_.verdict.finite = is_finite();
    if (!entry_.is_sound()) return Outcome::done;
    if (!is_tame_) return Outcome::declined;
    entry_.store(0, b);
    return Outcome::done;
  }

 private:
  bool is_finite() const {
    const Matrix<T> t = t_.stored;
    const Part part = t_.stored_part(part_);
    if (diagonal_ == Diagonal::stored) return all_finite(t, part);
    return all_finite(Matrix<T>{part == Part::lower ? &t(1, 0) : &t(0, 1), t.rows - 1, t.rows - 1, t.pitch},
                      part);
  }

  Entry<T>& entry_;
  Held<T> t_;
  Part part_;
  Diagonal diagonal_;
  bool is_tame_ = true;
};

}  // namespace manymat::cpu::lapack
