// A warp's sum of outer products, on the float64 tensor cores where the card has fast ones.
#pragma once

#include "manymat/kernel/team.hpp"

namespace manymat::kernel::blocked {

#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
inline constexpr bool has_tensor_cores = true;

// Two 8 x 8 sums, each plus its own 8 x 4 times the same 4 x 8.
MANYMAT_INLINE void tensor_add(double& c0, double& c1, double& c2, double& c3, double a0, double a1,
                               double b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a0), "d"(a1), "d"(b));
#else
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a0), "d"(a1), "d"(b));
#endif
}
#else
inline constexpr bool has_tensor_cores = false;

template <class Real>
void tensor_add(Real& c0, Real& c1, Real& c2, Real& c3, Real a0, Real a1, Real b);
#endif

// Those cores are as fast as the float32 units, and need far fewer loads, so float32 is summed there too.
template <class S>
using SumOf = Conditional<has_tensor_cores, Conditional<is_complex<S>, Complex<double>, double>, S>;

template <class To, class From>
MANYMAT_INLINE To converted(From x) {
  if constexpr (is_complex<From>)
    return {RealOf<To>(x.re), RealOf<To>(x.im)};
  else
    return To(x);
}

// Lane 4g + t brings term t of four, for its group's rows in `a` and columns in `b`. It sums its group's rows
// with the columns of groups 2t and 2t + 1. Only columns that are wanted(j) need be done.
template <class S, int Rows, int Columns, class Wanted>
MANYMAT_INLINE void add_four_terms(S (&sums)[Rows][Columns][2], const S (&a)[Rows], const S (&b)[Columns],
                                   const Wanted& wanted) {
  if constexpr (has_tensor_cores) {
    each<Columns>([&](int j) {
      if (!wanted(j)) return;
      each<Rows / 2>([&](int pair) {
        S(&upper)[2] = sums[2 * pair][j], (&lower)[2] = sums[2 * pair + 1][j];
        const S x = a[2 * pair], y = a[2 * pair + 1];
        if constexpr (is_complex<S>) {
          tensor_add(upper[0].re, upper[1].re, lower[0].re, lower[1].re, x.re, y.re, b[j].re);
          tensor_add(upper[0].im, upper[1].im, lower[0].im, lower[1].im, x.re, y.re, b[j].im);
          tensor_add(upper[0].re, upper[1].re, lower[0].re, lower[1].re, x.im, y.im, -b[j].im);
          tensor_add(upper[0].im, upper[1].im, lower[0].im, lower[1].im, x.im, y.im, b[j].re);
        } else {
          tensor_add(upper[0], upper[1], lower[0], lower[1], x, y, b[j]);
        }
      });
    });
  } else {
    const Team<warp_size, 1> warp(threadIdx.x);
    MANYMAT_UNROLL_BY(1)
    for (int term = 0; term < 4; ++term) {
      S left[Rows];
      each<Rows>([&](int i) { left[i] = warp.from_row(a[i], warp.p / 4 * 4 + term); });
      each<Columns * 2>([&](int e) {
        if (!wanted(e / 2)) return;
        const S top = warp.from_row(b[e / 2], (warp.p % 4 * 2 + e % 2) * 4 + term);
        each<Rows>([&](int i) { sums[i][e / 2][e % 2] = plus_product(sums[i][e / 2][e % 2], left[i], top); });
      });
    }
  }
}

}  // namespace manymat::kernel::blocked
