// C - A B, where most of the arithmetic is done.
#pragma once

#include "manymat/blocked/piece_product.hpp"
#include "manymat/gpu/crew.hpp"

namespace manymat::kernel::blocked {

// A is m x k and B is k x n.
template <class S>
struct Product {
  Grid<S> to, c, a, b;
  int m, n, k;

  MANYMAT_INLINE int pieces() const { return ceil_div(m, 32) * ceil_div(n, piece_columns<S>); }
};

namespace detail {

template <class S>
MANYMAT_OUT_OF_LINE void subtract_in_pieces(Grid<S> to, Grid<S> c, Grid<S> a, Grid<S> b, int m, int n, int k,
                                            Range numbers) {
  m = from_first_lane(m), n = from_first_lane(n), k = from_first_lane(k);
  const bool is_aligned = patch_side<S> > 1 && from_first_lane(to.has_vectors() && c.has_vectors() &&
                                                               a.has_vectors() && b.has_vectors()) != 0;
  each_piece(
      m, n, 32, piece_columns<S>,
      [&](int top, int left) {
        // One piece fetches ahead for its neighbours, since each request to the L2 cache costs like a load.
        const auto subtract = [&](auto known) {
          constexpr Fit fit = Fit(known.value);
          subtract_in_piece<fit>(to.from(top, left), c.from(top, left), a.from(top, 0), b.from(0, left),
                                 fit == Fit::ragged ? m - top : 32,
                                 fit == Fit::ragged ? n - left : piece_columns<S>, k, left % 128 == 0,
                                 top % 128 == 0);
        };
        if (top + 32 > m || n - left < piece_columns<S> || k % (4 * patch_side<S>) != 0)
          subtract(Constant<int(Fit::ragged)>{});
        else if (is_aligned)
          subtract(Constant<int(Fit::aligned)>{});
        else
          subtract(Constant<int(Fit::whole)>{});
      },
      numbers);
}

// A share of a product is a piece for each warp of a block.
MANYMAT_INLINE int pieces_in_share() { return blockDim.x / warp_size; }

// Handing it round takes as long as a warp needs for about 100 terms.
template <class S>
MANYMAT_INLINE bool is_worth_sharing(const Product<S>& x) {
  const int shares = ceil_div(x.pieces(), pieces_in_share());
  return is_helped() && from_first_lane(Long{shares - 1} * (x.k + 32) > 100 && __isGlobal(x.to.data) &&
                                        __isGlobal(x.a.data) && __isGlobal(x.b.data)) != 0;
}

}  // namespace detail

template <class S>
MANYMAT_OUT_OF_LINE void help_with_products(bool waits) {
  take_shares<Product<S>>(from_first_lane(waits) != 0, [](const Product<S>& x, int share) {
    const int count = detail::pieces_in_share();
    detail::subtract_in_pieces(x.to, x.c, x.a, x.b, x.m, x.n, x.k, {share * count, (share + 1) * count});
  });
}

// Ends with a sync(), unless there is nothing to do.
template <class S>
MANYMAT_INLINE void subtract_product(const Product<S>& x) {
  if (from_first_lane(x.m <= 0 || x.n <= 0 || (x.k <= 0 && x.to.data == x.c.data)) != 0) return;
  if (detail::is_worth_sharing(x)) {
    post(x, ceil_div(x.pieces(), detail::pieces_in_share()));
    help_with_products<S>(false);
  } else {
    detail::subtract_in_pieces(x.to, x.c, x.a, x.b, x.m, x.n, x.k, {0, no_index});
    sync_block();
  }
}

// A single piece, by the calling warp alone.
template <class S>
MANYMAT_INLINE void subtract_product_in_warp(const Product<S>& x) {
  detail::subtract_in_pieces(x.to, x.c, x.a, x.b, x.m, x.n, x.k, {-own_warp(), 1});
}

template <class S>
MANYMAT_INLINE void subtract_product(Grid<S> c, Grid<S> a, Grid<S> b, int m, int n, int k) {
  subtract_product<S>({c, c, a, b, m, n, k});
}

}  // namespace manymat::kernel::blocked
