// The kernel for matrices that fit a team's registers: global memory is read once and written once.
#pragma once

#include "manymat/gpu/gathering.hpp"
#include "manymat/gpu/staging.hpp"

namespace manymat::kernel {

template <class Program, class S, Config C, int Number>
struct StagingOf {
  static constexpr Slot slot = Program::slots(C.extents, C.variant).at[Number];
  static constexpr bool is_empty = slot.rows == 0 || slot.columns == 0;
  static constexpr int input = is_empty ? none : slot.input, output = is_empty ? none : slot.output;
  using Type =
      Staging<ElementOf<S, slot.element>, slot, C.slots[Number], C.teams, C.p * C.q * C.teams, C.directory>;
};

// The first `count` teams have a matrix each, and this thread's is first + team.
template <class Program, class S, Config C>
MANYMAT_INLINE void run_teams(const Launch& launch, Long first, int count, int team) {
  using Owners = Team<C.p, C.q>;
  constexpr int slots = Program::slots(C.extents, C.variant).count();
  const Work& work = launch.work;
  auto* const directory = reinterpret_cast<DirectoryEntry*>(shared_memory() + C.directory);
  S* const scratch = reinterpret_cast<S*>(shared_memory() + C.scratch.offset) + team * C.scratch.stride;

  const auto actual = [](int extent, int given) { return extent <= largest_exact_extent ? extent : given; };
  Frame<Program, S, Owners, C.extents, C.method> frame{
      .team = Owners(threadIdx.x),
      .dims = {actual(C.extents.m, work.dims.m), actual(C.extents.n, work.dims.n),
               Program::traits.exact_k ? actual(C.extents.k, work.dims.k) : work.dims.k},
      .variant = C.variant,
      .options = work.options,
      .size = team < count ? size_at(work, first + team) : 0,
      .scratch = {scratch, scratch + C.scratch.pitch, nullptr}};

  each_constant<slots>([&](auto number) {
    using Of = StagingOf<Program, S, C, decltype(number)::value>;
    constexpr int pitch = C.slots[decltype(number)::value].pitch;
    frame.memory[number.value] = Of::Type::slot_of(team);
    frame.pitch[number.value] = pitch;
    if constexpr (Of::input != none)
      if (work.inputs[Of::input].data != nullptr)
        typename Of::Type(work, first, count)
            .template load<C.gathers>(work.inputs[Of::input], launch.loads[Of::input], frame.size);
  });
  finish_copies();
  each_constant<is_complex<S> ? slots : 0>([&](auto number) {
    constexpr int input = StagingOf<Program, S, C, decltype(number)::value>::input;
    if constexpr (input != none) {
      if (!work.inputs[input].conjugate) return;
      const auto slot = frame.template slot<decltype(number)::value>();
      frame.team.share(slot.rows, slot.columns, [&](int r, int c) { slot(r, c) = conjugate(slot(r, c)); });
      frame.team.sync();
    }
  });

  run_and_report<Program>(frame, work, first + team, team < count,
                          reinterpret_cast<unsigned*>(directory + team));

  each_constant<slots>([&](auto number) {
    using Of = StagingOf<Program, S, C, decltype(number)::value>;
    if constexpr (Of::output != none)
      if (work.outputs[Of::output].data != nullptr)
        typename Of::Type(work, first, count).store(work.outputs[Of::output], launch.stores[Of::output]);
  });
}

template <class Program, class S, Config C>
MANYMAT_INLINE void run_in_registers(const Launch& launch) {
  const int team = C.teams == 1 ? 0 : threadIdx.x / (C.p * C.q);
  const auto run = [&](Long first, int count) { run_teams<Program, S, C>(launch, first, count, team); };
  if constexpr (C.gathers) {
    gather_matrices<Program, S, C.teams>(launch, team, run);
  } else {
    const Long first = launch.first + Long(blockIdx.x) * C.teams;
    run(first, launch.end - first < C.teams ? int(launch.end - first) : C.teams);
  }
}

}  // namespace manymat::kernel
