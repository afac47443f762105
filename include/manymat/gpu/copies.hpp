// Copies from global to shared memory that run while the thread goes on.
#pragma once

#include "manymat/gpu/block.hpp"

namespace manymat::kernel {

template <class T, int Count>
struct alignas(sizeof(T) * Count) Bundle {
  T at[Count];
};

// Starts a copy, which finish_copies() awaits. `Once` data bypasses the L1 cache.
template <int Bytes, bool Once = false>
MANYMAT_INLINE void start_copy(void* to, const char* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = unsigned(__cvta_generic_to_shared(to));
  if constexpr (Once)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(Bytes)
                 : "memory");
#else
  using Words = Bundle<unsigned, Bytes / 4>;
  *static_cast<Words*>(to) = *reinterpret_cast<const Words*>(from);
#endif
}

// Into the L2 cache. Does nothing to shared memory.
MANYMAT_INLINE void prefetch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
}

MANYMAT_INLINE void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  sync_block();
}

}  // namespace manymat::kernel
