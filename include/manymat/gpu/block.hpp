// What both kinds of GPU kernel do with their block: shared memory, and agreeing on the status.
#pragma once

#include "manymat/gpu/launch.hpp"
#include "manymat/kernel/convert.hpp"

namespace manymat::kernel {

MANYMAT_INLINE char* shared_memory() {
#if defined(MANYMAT_EMULATOR)
  return emulated_shared_memory();
#else
  extern __shared__ __align__(16) char manymat_shared[];
  return manymat_shared;
#endif
}

// Told where a pointer leads, the compiler takes 32-bit addresses and quicker loads.
template <bool IsShared, class T>
MANYMAT_INLINE T* known_shared(T* pointer) {
#if defined(__CUDA_ARCH__)
  if constexpr (IsShared) __builtin_assume(__isShared(pointer));
#endif
  return pointer;
}

// Gives every thread its whole team's verdict, by way of two words of shared memory.
template <class Team, class S>
MANYMAT_INLINE void merge_verdicts(Team team, unsigned* words, Verdict<S>& verdict) {
  if constexpr (Team::size > 1) {
    if (team.rank == 0) words[0] = words[1] = 0;
    team.sync();
    if (verdict.is_remarkable()) {
      atomicMax(words, unsigned(no_index - verdict.failure));
      atomicMax(words + 1, !verdict.finite ? 2U : verdict.spoilt_column ? 1U : 0U);
    }
    team.sync();
    verdict.failure = no_index - int(words[0]);
    verdict.finite = words[1] != 2;
    verdict.spoilt_column = words[1] == 1;
  }
}

// Runs the program on loaded slots, seals its results and reports. Ends with the block in step.
// A team with no matrix of its own only keeps the others company.
template <class Program, class Form = Program, class Frame>
MANYMAT_INLINE void run_and_report(Frame& frame, const Work& work, Long index, bool has_matrix,
                                   unsigned* words) {
  auto& verdict = frame.verdict;
  Form::run(frame);
  if (has_matrix) verdict.overrule(prior_failure(work, index, frame.size));
  if (frame.size < 0) frame.size = no_index;
  constexpr bool singular_is_fatal = Program::traits.singular_is_fatal;
  bool fatal = false;
  if (any_in_block(has_matrix && (verdict.is_remarkable() || frame.size < work.dims.n))) {
    merge_verdicts(frame.team, words, verdict);
    fatal = verdict.is_fatal(singular_is_fatal);
    if (fatal || frame.size < work.dims.n)
      each_constant<max_slots>([&](auto number) {
        constexpr int at = decltype(number)::value;
        if constexpr (Frame::template is_sealed<at>)
          seal(frame.team, frame.template slot<at>(), frame.describe(at), fatal, frame.size);
      });
    sync_block();
  }
  if (has_matrix && frame.team.rank == 0) report(work, index, verdict.status(), fatal);
}

}  // namespace manymat::kernel
