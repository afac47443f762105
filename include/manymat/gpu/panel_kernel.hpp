// The kernel for a form by panels.
#pragma once

#include "manymat/blocked/product.hpp"
#include "manymat/gpu/memory_kernel.hpp"

namespace manymat::kernel {

template <class Program, class S, int P, int Q, int Variant, Panels Plan>
MANYMAT_INLINE void run_by_panels(const Launch& launch) {
  const int seat = take_seat(launch);
  if (has_crew && seat >= launch.seats) return blocked::help_with_products<S>(true);
  run_in_memory<Program, S, P, Q, Variant, blocked::Form<Program, Plan>>(launch, seat);
  close_mailbox();
}

}  // namespace manymat::kernel
