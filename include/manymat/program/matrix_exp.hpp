// The exponential of a general matrix. k is n.
#pragma once

#include "manymat/algorithm/exponential.hpp"
#include "manymat/algorithm/product.hpp"
#include "manymat/algorithm/thread_sums.hpp"
#include "manymat/kernel/program.hpp"

#if defined(__CUDACC__) || defined(MANYMAT_EMULATOR)
#include "manymat/blocked/warp_sums.hpp"
#endif

namespace manymat::kernel::program {

struct MatrixExp {
  enum : unsigned char { partials = 3, sum, extra };

  static constexpr Traits traits{.name = "matrix_exp",
                                 .tile = sum,
                                 .passes = 6,
                                 .has_blocked_form = true,
                                 .chains_products = true,
                                 .exact_k = true,
                                 .usual_k = k_is_n};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    const Slot power{dims.n, dims.n};
    return {{{dims.n, dims.n, Element::scalar, 0, 0},
             power,
             power,
             vector_slot(smaller(dims.n, warp_size), Element::real),
             power,
             power}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using Owners = typename Frame::Team;
    if constexpr (Frame::fixed) {
      using Held = decltype(frame.template slot<0>());
      PowersOnChip<Owners, Sums<Owners, typename Frame::Scalar, Held::fixed_rows>, Held> powers(
          frame.team, frame.dims.n, frame.template slot<0>(), frame.template slot<1>(),
          frame.template slot<2>());
      Exponential(frame.team, powers, frame.template slot<partials>()).run(frame.verdict);
    } else {
      run_by(frame, ByTeam<Owners>{frame.team});
    }
  }

  template <class Frame, class Means>
  static MANYMAT_INLINE void run_by(Frame& frame, Means means) {
    PowersInMemory<Means, typename Frame::Scalar> powers(
        means, {frame.template slot<0>(), frame.template slot<1>(), frame.template slot<2>(),
                frame.template slot<sum>(), frame.template slot<extra>()});
    Exponential(frame.team, powers, frame.template slot<partials>()).run(frame.verdict);
  }

 private:
#if defined(__CUDACC__) || defined(MANYMAT_EMULATOR)
  template <class Owners, class S, int N>
  using Sums = Conditional<blocked::WarpSums<Owners, S, N>::is_quicker, blocked::WarpSums<Owners, S, N>,
                           ThreadSums<Owners, S, N>>;
#else
  template <class Owners, class S, int N>
  using Sums = ThreadSums<Owners, S, N>;
#endif

  template <class Owners>
  struct ByTeam {
    Owners team;

    template <class S>
    MANYMAT_INLINE void subtract(Matrix<S> from, Matrix<S> a, Matrix<S> b, bool is_afresh) const {
      team.sync();
      multiply(team, a, b, from, S(-1), S(1), true, !is_afresh);
      team.sync();
    }

    template <int Read, class Load, class Use>
    MANYMAT_INLINE void each_entry(int n, const Load& load, const Use& use) const {
      team.share(n, n, [&](int r, int c) { use(r, c, load(r, c)); });
    }
  };
};

}  // namespace manymat::kernel::program
