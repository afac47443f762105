// The P x Q threads that share one matrix. The P threads of a column lie side by side in one warp, so they
// talk by shuffles. On the CPU the team is 1 x 1 and all of this is nothing.
#pragma once

#include "manymat/kernel/scalar.hpp"

namespace manymat::kernel {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

#if defined(__CUDACC__) || defined(MANYMAT_EMULATOR)
MANYMAT_INLINE void sync_block() { __syncthreads(); }
MANYMAT_INLINE void sync_warp() { __syncwarp(); }
MANYMAT_INLINE bool any_in_block(bool condition) { return __syncthreads_or(condition) != 0; }
MANYMAT_INLINE bool any_in_warp(bool condition) { return __any_sync(whole_warp, condition) != 0; }
MANYMAT_INLINE int from_first_lane(int value) { return __shfl_sync(whole_warp, value, 0); }
#else
int from_first_lane(int value);
void sync_block();
void sync_warp();
bool any_in_block(bool condition);
bool any_in_warp(bool condition);
#endif

#if defined(MANYMAT_EMULATOR) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800)
inline constexpr bool has_warp_reductions = true;
#else
inline constexpr bool has_warp_reductions = false;
#endif

// In a Lockstep team all of a warp reaches each shuffle together. Otherwise only a column's threads do.
template <int Rows, int Columns, bool Lockstep = true>
struct Team {
  static constexpr int P = Rows, Q = Columns, size = P * Q;
  // Whether the rest of the warp may be elsewhere, as in a user's kernel.
  static constexpr bool is_alone = false;

  int rank, p, q, warp = 0;

  MANYMAT_INLINE explicit Team(unsigned thread = 0) : rank(thread % size), p(thread % P), q(thread / P % Q) {
    // Passed through a shuffle, the compiler knows that a branch on it cannot split a warp.
    if constexpr (size > warp_size) warp = from_first_lane(rank / warp_size);
  }

  // Teams that share a warp or a block wait for each other too, so all must take the same path.
  MANYMAT_INLINE void sync() const {
    if constexpr (size > warp_size)
      sync_block();
    else if constexpr (size > 1)
      sync_warp();
  }

  // Marks progress in a loop that needs no sync(). The CPU's team fetches ahead at both.
  MANYMAT_INLINE void tick() const {}

  // Whether the condition holds anywhere among the teams that must take the same path. Also a sync().
  template <class Mask>
  MANYMAT_INLINE bool anywhere(Mask condition) const {
    if constexpr (size > warp_size) {
      return any_in_block(condition);
    } else if constexpr (size > 1) {
      sync();
      return any_in_warp(condition);
    } else {
      return any(condition);
    }
  }

  // Whether this thread must come along when the threads of team column `owner` shuffle.
  MANYMAT_INLINE bool accompanies(int owner) const {
    if constexpr (!Lockstep)
      return q == owner;
    else
      return size <= warp_size || warp == owner * P / warp_size;
  }

  // Whether this thread's warp has any of the first `columns` team columns.
  MANYMAT_INLINE bool is_near_first(int columns) const {
    return size <= warp_size || warp * (warp_size / P) < columns;
  }

  template <class T>
  MANYMAT_INLINE T from_row(T value, int source) const {
    if constexpr (P == 1)
      return value;
    else
      return by_parts(value, [&](auto part) { return __shfl_sync(members(), part, source, P); });
  }

  // Combines the values of a column's threads. All get the same bits if `combine` commutes.
  template <class T, class F>
  MANYMAT_INLINE T over_rows(T value, const F& combine) const {
    if constexpr (P > 1) {
      MANYMAT_UNROLL
      for (int distance = P / 2; distance > 0; distance /= 2)
        value = combine(
            by_parts(value, [&](auto part) { return __shfl_xor_sync(members(), part, distance); }), value);
    }
    return value;
  }

  template <class T>
  MANYMAT_INLINE T sum_over_rows(T value) const {
    return over_rows(value, [](T a, T b) { return a + b; });
  }

  template <class R>
  MANYMAT_INLINE R largest_over_rows(R magnitude) const {
    if constexpr (!reduces_in_hardware) {
      return over_rows(magnitude, [](R a, R b) { return maximum(a, b); });
    } else if constexpr (sizeof(R) == 4) {
      return from_bits(largest_word(to_bits(magnitude)));
    } else {
      const auto bits = to_bits(magnitude);
      const unsigned high = largest_word(unsigned(bits >> 32));
      const unsigned low = largest_word(unsigned(bits >> 32) == high ? unsigned(bits) : 0U);
      return from_bits(decltype(bits){high} << 32 | low);
    }
  }

  // Of indices that are not negative.
  template <class Index>
  MANYMAT_INLINE Index least_over_rows(Index index) const {
    if constexpr (reduces_in_hardware)
      return ~largest_word(~unsigned(index));
    else
      return over_rows(index, [](Index a, Index b) { return minimum(a, b); });
  }

  template <class Mask>
  MANYMAT_INLINE Mask in_any_row(Mask condition) const {
    if constexpr (P == 1)
      return condition;
    else
      return (__ballot_sync(members(), condition) & column_threads()) != 0;
  }

  // Deals 0 <= i < count out to the threads.
  template <int Bound = dynamic, class F>
  MANYMAT_INLINE void share(int count, const F& f) const {
    if constexpr (Bound == dynamic) {
      for (int i = rank; i < count; i += size) f(i);
    } else {
      each<ceil_div(Bound, size)>([&](int turn) {
        if (turn * size + rank < count) f(turn * size + rank);
      });
    }
  }

  // Deals the entries (r, c) of a rectangle out to the threads, c fastest.
  template <class F>
  MANYMAT_INLINE void share(int rows, int columns, const F& f) const {
    if constexpr (size == 1) {
      for (int r = 0; r < rows; ++r)
        for (int c = 0; c < columns; ++c) f(r, c);
    } else if (columns > 0) {
      MANYMAT_UNROLL_BY(1)
      for (int r = rank / columns, c = rank % columns; r < rows;) {
        f(r, c);
        r += size / columns;
        c += size % columns;
        if (c >= columns) c -= columns, ++r;
      }
    }
  }

 private:
  static constexpr bool reduces_in_hardware =
      has_warp_reductions && P >= (Lockstep ? warp_size / 2 : warp_size);

  // The instruction takes a whole warp, so two halves take turns.
  template <class Word>
  MANYMAT_INLINE Word largest_word(Word word) const {
    if constexpr (P == warp_size) {
      return __reduce_max_sync(whole_warp, word);
    } else {
      const bool is_first = (column_threads() & 1) != 0;
      const Word first = __reduce_max_sync(whole_warp, is_first ? word : 0);
      const Word second = __reduce_max_sync(whole_warp, is_first ? 0 : word);
      return is_first ? first : second;
    }
  }

  MANYMAT_INLINE unsigned column_threads() const {
#if defined(__CUDACC__) || defined(MANYMAT_EMULATOR)
    return whole_warp >> (warp_size - P) << (threadIdx.x % warp_size / P * P);
#else
    return 1;
#endif
  }
  MANYMAT_INLINE unsigned members() const { return Lockstep ? whole_warp : column_threads(); }
};

}  // namespace manymat::kernel
