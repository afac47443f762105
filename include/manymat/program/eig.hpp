// The eigenvalues of a general matrix, sorted, and with k = n its right eigenvectors. The variant is set for
// a complex matrix.
#pragma once

#include "manymat/algorithm/balance.hpp"
#include "manymat/algorithm/eigenvectors.hpp"
#include "manymat/algorithm/schur.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Eig {
  static constexpr Traits traits{.name = "eig",
                                 .tile = none,
                                 .passes = 3,
                                 .bulges = true,
                                 .has_blocked_form = true,
                                 .condenses = true,
                                 .has_vendor_routine = true,
                                 .usual_k = 0};

  enum : unsigned char { matrix, eigenvectors, original, eigenvalues, sums, scratch };
  enum : unsigned char { spare, other_spare, exponents, row_moves, column_moves, scratch_rows };

  // Until the end the vectors' slot holds Z, and if Z is real it has room for the original matrix too.
  static MANYMAT_ANYWHERE Slots slots(Dims dims, int variant) {
    return {{{dims.n, dims.n, Element::scalar, 0},
             {dims.k, dims.k, Element::complex, none, 1},
             {variant != 0 ? dims.k : 0, dims.k},
             vector_slot(dims.n, Element::complex, 0),
             {2, dims.k},
             {scratch_rows, dims.n, Element::real}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    run_with<Eig>(frame);
  }

  // `Steps` is this, or the form by panels, and has the two functions below.
  template <class Steps, class Frame>
  static MANYMAT_INLINE void run_with(Frame& frame) {
    using S = typename Frame::Scalar;
    using Real = RealOf<S>;
    using Index = IndexOf<S>;
    using View = decltype(strided(frame.template slot<matrix>()));
    const auto team = frame.team;
    const int n = frame.dims.n;

    const bool has_vectors = frame.extents().k != 0;
    const View h = strided(frame.template slot<matrix>());
    const auto vectors = frame.template slot<eigenvectors>();
    const View z{reinterpret_cast<S*>(vectors.data), 1, vectors.pitch * (is_complex<S> ? 1 : 2)};
    const View saved =
        is_complex<S> ? View{frame.template slot<original>().data, frame.template slot<original>().pitch, 1}
                      : z.transposed().from(0, n);
    Complex<Real>* const values = frame.template slot<eigenvalues>().data;
    const auto row = [&](int number) { return &frame.template slot<scratch>()(number, 0); };

    const Index raised = normalise(team, h, n, n, row(spare), frame.verdict, balancing_height<S>);
    // Rows that move to the end are columns that move to the front, seen from the opposite corner.
    const Isolation<Real> rows(team, h.reversed(n).transposed(), n, Index(n), row(spare), row(row_moves));
    const Isolation<Real> columns(team, h, n, Index(n) - rows.count, row(spare), row(column_moves));
    const auto copy = [&](View from, View to) {
      each_entry(team, n, n, [&](int r, int c) { to(r, c) = from(r, c); });
      team.sync();
    };
    if (has_vectors) copy(h, saved);

    // Balancing can spoil the residual. Such a matrix goes round again without, and its neighbours as before.
    MaskOf<S> may_balance = true;
    Index lowered(0);
    MANYMAT_UNROLL_BY(1)
    for (bool is_last = false;; is_last = true) {
      const MaskOf<S> is_scaled = balance(team, h, n, may_balance, row(spare), row(exponents));
      lowered = normalise(team, h, n, n, row(spare), frame.verdict);
      Steps::find_schur_form(frame, h, z, values, row(spare));
      if (!has_vectors) break;
      substitute_vectors(team, h, n, values, frame.template slot<sums>());
      Steps::transform_vectors(frame, h, z, row(exponents));
      store_unit_vectors(team, z, h, n, values);
      if (is_last || !team.anywhere(is_scaled)) break;
      may_balance = (!is_scaled) | has_small_residual(team, saved, h, n, values, PowerOfTwo<Real>(-lowered),
                                                      row(spare), row(other_spare));
      if (!team.anywhere(!may_balance)) break;
      copy(saved, h);
    }

    if (has_vectors) {
      columns.undo(team, h, n);
      rows.undo(team, h.upside_down(n), n);
      team.sync();
    }
    present(team, values, PowerOfTwo<Real>(-(raised + lowered)), h, strided(vectors), n, has_vectors,
            row(spare));
  }

  template <class Frame, class View, class Real>
  static MANYMAT_INLINE void find_schur_form(Frame& frame, View h, View z, Complex<Real>* values,
                                             Real* betas) {
    Schur(frame.team, h, z, frame.dims.n, frame.extents().k != 0).compute(values, betas, frame.verdict);
  }

  // Z ← 2^powers Z X. Ends with a sync().
  template <class Frame, class View, class Real>
  static MANYMAT_INLINE void transform_vectors(Frame& frame, View x, View z, const Real* powers) {
    multiply_by_vectors(frame.team, z, x, frame.dims.n, powers);
  }
};

}  // namespace manymat::kernel::program
