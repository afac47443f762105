// alpha A B + beta C, where A is m x n and B is n x k. C is an input only when the flag says so.
#pragma once

#include "manymat/algorithm/product.hpp"
#include "manymat/kernel/program.hpp"

namespace manymat::kernel::program {

struct Gemm {
  static constexpr Traits traits{
      .name = "gemm", .tile = 2, .has_vendor_routine = true, .exact_k = true, .usual_k = k_is_one | k_is_n};

  static MANYMAT_ANYWHERE Slots slots(Dims dims, int /*variant*/) {
    return {{{.rows = dims.m, .columns = dims.n, .input = 0, .read_only = true},
             {.rows = dims.n, .columns = dims.k, .input = 1, .read_only = true},
             {.rows = dims.m, .columns = dims.k, .input = 2, .output = 0}}};
  }

  template <class Frame>
  static MANYMAT_INLINE void run(Frame& frame) {
    using S = typename Frame::Scalar;
    const auto scalar = [](const double(&parts)[2]) {
      return scalar_from<S>(LaneOf<S>(parts[0]), LaneOf<S>(parts[1]));
    };
    const Options& options = frame.options;
    multiply(frame.team, frame.template slot<0>(), frame.template slot<1>(), frame.template slot<2>(),
             scalar(options.alpha), scalar(options.beta), options.is_scaled(), options.flag);
  }
};

}  // namespace manymat::kernel::program
