// The program eig, by panels.
#pragma once

#include "manymat/blocked/condensed.hpp"
#include "manymat/blocked/window.hpp"
#include "manymat/program/eig.hpp"

namespace manymat::kernel::blocked {

template <Panels Plan>
struct Form<program::Eig, Plan> {
  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    frame.template load<0>();
    sync_block();
    program::Eig::run_with<Form>(frame);
  }

  template <class Frame, class S, class Real>
  static MANYMAT_INLINE void find_schur_form(Frame& frame, Strided<S> h, Strided<S> z, Complex<Real>* values,
                                             Real* /*spare*/) {
    const Room<S, Plan> room(frame, frame.dims);
    const int n = frame.dims.n;
    const bool has_vectors = frame.dims.k != 0;
    reduce_to_hessenberg(room, grid(h));
    if (has_vectors) {
      set_identity(grid(z.transposed()), n);
      sync_block();
      apply_reflections(room, 0, 1, grid(z), n);
    }
    Schur(frame.team, h, z, n, has_vectors)
        .iterate(WindowedSweeps<S>(grid(h), grid(z), frame.dims.k), values, frame.verdict);
  }

  template <class Frame, class S, class Real>
  static MANYMAT_INLINE void transform_vectors(Frame& frame, Strided<S> x, Strided<S> z,
                                               const Real* exponents) {
    const Room<S, Plan> room(frame, frame.dims);
    const int n = frame.dims.n;
    const Grid<S> negated = room.reflections();
    subtract_product<S>({negated.transposed(), room.template zeros<S>(), grid(z), grid(x), n, n, n});
    assign(grid(z.transposed()), n, n,
           [&](int j, int r) { return negated.at(j, r) * -power_of_two<Real>(int(exponents[r])); });
    sync_block();
  }
};

}  // namespace manymat::kernel::blocked
