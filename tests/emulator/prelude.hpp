// The part of CUDA C++ that our kernels use, for the host compiler. Standard headers would slow each compile.
#pragma once

#include "interface.hpp"

#define MANYMAT_EMULATOR 1
#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __grid_constant__
#define __launch_bounds__(...)
#define threadIdx (::manymat::emulator::position()->thread)
#define blockIdx (::manymat::emulator::position()->block)
#define blockDim (::manymat::emulator::position()->block_size)
#define gridDim (::manymat::emulator::position()->grid_size)

namespace manymat::emulator {

inline Services services;

// Constant as far as any one fiber can tell.
[[gnu::const, gnu::noinline]] inline const Position* position() { return services.position(); }

inline Bits meet(Operation operation, unsigned mask, Bits value, Site site, int source_lane = 0) {
  return services.meet({operation, mask, value, source_lane, site});
}

inline int own_lane() { return threadIdx.x % 32; }
inline bool is_width(int width) { return width >= 1 && width <= 32 && (width & (width - 1)) == 0; }

inline int indexed_lane(int lane, int width) {
  return is_width(width) ? (own_lane() & -width) | (lane & (width - 1)) : -1;
}

// A lane may read from an earlier group, but gets its own value in place of a later group's.
inline int butterfly_lane(int flips, int width) {
  const int lane = own_lane() ^ (flips & 31);
  return !is_width(width) ? -1 : lane > (own_lane() | (width - 1)) ? own_lane() : lane;
}

template <class Word, class Value>
Value shuffle(unsigned mask, Value value, int lane, Site site) {
  const Bits bits = meet(Operation::shuffle, mask, __builtin_bit_cast(Word, value), site, lane);
  return __builtin_bit_cast(Value, Word(bits));
}

constexpr unsigned thread_bound(unsigned threads = 1024, unsigned = 0, unsigned = 0) { return threads; }

template <class Parameter>
void call(void (*kernel)(Parameter), const void* parameter) {
  static_assert(__is_trivially_copyable(Parameter) && sizeof(Parameter) <= 4096);
  kernel(*static_cast<const Parameter*>(parameter));
}

}  // namespace manymat::emulator

// The last parameter of each function below says where it was called, for error messages.
#define MANYMAT_SITE ::manymat::emulator::Site site = {__builtin_FILE(), __builtin_LINE()}
#define MANYMAT_MEET(operation, mask, value) \
  ::manymat::emulator::meet(::manymat::emulator::Operation::operation, mask, value, site)

inline void __syncthreads(MANYMAT_SITE) { MANYMAT_MEET(barrier, 0, 0); }
inline int __syncthreads_or(int vote, MANYMAT_SITE) { return MANYMAT_MEET(barrier_or, 0, vote != 0); }
inline void __syncwarp(unsigned mask = ~0u, MANYMAT_SITE) { MANYMAT_MEET(sync_warp, mask, 0); }

inline unsigned __ballot_sync(unsigned mask, int vote, MANYMAT_SITE) {
  return MANYMAT_MEET(ballot, mask, vote != 0);
}
inline int __any_sync(unsigned mask, int vote, MANYMAT_SITE) { return __ballot_sync(mask, vote, site) != 0; }
inline int __all_sync(unsigned mask, int vote, MANYMAT_SITE) {
  return __ballot_sync(mask, vote, site) == mask;
}

inline unsigned __reduce_max_sync(unsigned mask, unsigned x, MANYMAT_SITE) {
  return MANYMAT_MEET(max, mask, x);
}
inline unsigned __reduce_min_sync(unsigned mask, unsigned x, MANYMAT_SITE) {
  return MANYMAT_MEET(min, mask, x);
}
inline int __reduce_max_sync(unsigned mask, int x, MANYMAT_SITE) { return MANYMAT_MEET(signed_max, mask, x); }
inline int __reduce_min_sync(unsigned mask, int x, MANYMAT_SITE) { return MANYMAT_MEET(signed_min, mask, x); }

// Overloads rather than a template, so that other types fail to compile here too.
#define MANYMAT_SHUFFLES(Value, Word)                                                                 \
  inline Value __shfl_sync(unsigned mask, Value value, int lane, int width = 32, MANYMAT_SITE) {      \
    using namespace manymat::emulator;                                                                \
    return shuffle<Word>(mask, value, indexed_lane(lane, width), site);                               \
  }                                                                                                   \
  inline Value __shfl_xor_sync(unsigned mask, Value value, int flips, int width = 32, MANYMAT_SITE) { \
    using namespace manymat::emulator;                                                                \
    return shuffle<Word>(mask, value, butterfly_lane(flips, width), site);                            \
  }
MANYMAT_SHUFFLES(int, unsigned)
MANYMAT_SHUFFLES(unsigned, unsigned)
MANYMAT_SHUFFLES(float, unsigned)
MANYMAT_SHUFFLES(double, Bits)

#undef MANYMAT_SHUFFLES
#undef MANYMAT_MEET
#undef MANYMAT_SITE

// Really atomic, since several host threads may launch at once.
inline unsigned atomicMax(unsigned* address, unsigned value) {
  unsigned old = __atomic_load_n(address, __ATOMIC_RELAXED);
  while (old < value &&
         !__atomic_compare_exchange_n(address, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return old;
}

template <class Word>
Word atomicAdd(Word* address, Word value) {
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
inline int atomicExch(int* address, int value) {
  return __atomic_exchange_n(address, value, __ATOMIC_RELAXED);
}

// Blocks run one after another, so there is nothing to order or wait for.
inline void __threadfence() {}
inline void __nanosleep(unsigned) {}
inline bool __isGlobal(const void*) { return true; }

inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline char* emulated_shared_memory() { return manymat::emulator::position()->shared; }
