// The kernel for any size: a block is one team, and works on one matrix after another where it lies.
#pragma once

#include "manymat/gpu/gathering.hpp"
#include "manymat/gpu/regions.hpp"

namespace manymat::kernel {

template <class Program, class S, class Team>
struct MemoryFrame : Frame<Program, S, Team, Dims{dynamic, dynamic, dynamic}> {
  const Launch& launch;
  Long index;
  S *spare, *vectors;  // for a form by panels

  template <int Number>
  MANYMAT_INLINE Loader<S> loader() const {
    const Slot slot = this->describe(Number);
    const Operand& input = launch.work.inputs[slot.input];
    if (launch.slots[Number].kind == Residence::Kind::input || input.data == nullptr) return {};
    return {&input,
            locate(input, launch.work.batch, index),
            launch.loads[slot.input].access == Access::converted,
            grid(this->template slot<Number>()),
            {extent_read(input, slot, this->size), slot.part, slot.identity_padding}};
  }

  // Fills the slot, and says whether this thread's share was finite.
  template <int Number>
  MANYMAT_INLINE bool load() const {
    const auto to = this->template slot<Number>();
    Loader<S> whole = loader<Number>();
    whole.load({0, to.rows}, {0, to.columns});
    return whole.finite;
  }

  // A slot that is only read, in the input itself if that is where it lives.
  template <int Number>
  MANYMAT_INLINE Grid<S> view() const {
    if (launch.slots[Number].kind != Residence::Kind::input) return grid(this->template slot<Number>());
    return grid<S>(launch.work.inputs[this->describe(Number).input],
                   static_cast<char*>(this->memory[Number]));
  }
};

// The matrix after `index`, or the first if that is -1. Tickets even out matrices of unequal sizes, and each
// is good for a run of them.
MANYMAT_INLINE Long next_matrix(const Launch& launch, int seat, Long index) {
  if (launch.tickets == nullptr) return index < 0 ? seat : index + launch.seats;
  const Long run = 1 + (launch.end >> 15);
  if ((index + 1) % run != 0) return index + 1;
  unsigned& drawn = *reinterpret_cast<unsigned*>(shared_memory());
  sync_block();
  if (threadIdx.x == 0) drawn = atomicAdd(launch.tickets, 1U);
  sync_block();
  return from_first_lane(drawn) * run;
}

// `Form` runs the program: itself, or its form by panels, which loads its slots of scalars as it needs them.
// A block's `seat` gives it its workspace and its first matrix.
template <class Program, class S, int P, int Q, int Variant, class Form = Program>
MANYMAT_INLINE void run_in_memory(const Launch& launch, int seat = blockIdx.x) {
  using Owners = Team<P, Q, false>;
  using Kind = Residence::Kind;
  constexpr bool is_by_panels = !requires { Form::traits; };

  const Work& work = launch.work;
  const auto address = [&](Residence residence) {
    char* const area = launch.workspace + seat * launch.workspace_per_block;
    return (residence.kind == Kind::shared ? shared_memory() : area) + residence.offset;
  };

  for (Long index = -1; (index = next_matrix(launch, seat, index)) < launch.end;) {
    const int size = from_first_lane(size_at(work, index));
    if (!work.takes_size(size)) {
      if (work.most_size == no_index) clear_padding<Program, S>(work, index, size);
      continue;
    }
    MemoryFrame<Program, S, Owners> frame{{.team = Owners(threadIdx.x),
                                           .dims = work.dims,
                                           .variant = Variant,
                                           .options = work.options,
                                           .size = size,
                                           .scratch = {reinterpret_cast<S*>(address(launch.board)), nullptr,
                                                       reinterpret_cast<int*>(address(launch.tags))}},
                                          launch,
                                          index,
                                          reinterpret_cast<S*>(address(launch.spare)),
                                          reinterpret_cast<S*>(address(launch.vectors))};

    each_constant<max_slots>([&](auto number) {
      constexpr int at = decltype(number)::value;
      constexpr int read = shape_of<Program, at>.input;
      const Slot slot = frame.describe(at);
      const Residence home = launch.slots[at];
      frame.pitch[at] = home.pitch;
      frame.memory[at] = home.kind == Kind::input    ? locate(work.inputs[slot.input], work.batch, index)
                         : home.kind == Kind::output ? locate(work.outputs[slot.output], work.batch, index)
                                                     : address(home);
      if constexpr (read != none && shape_of<Program, at>.element == Element::scalar) {
        if constexpr (!is_by_panels) frame.template load<at>();
      } else if constexpr (read != none) {
        const Operand& input = work.inputs[read];
        if (home.kind != Kind::input && input.data != nullptr)
          load_entries(frame.team, input, locate(input, work.batch, index), extent_read(input, slot, size),
                       slot, frame.template slot<at>());
      }
    });
    sync_block();

    run_and_report<Program, Form>(frame, work, index, true, reinterpret_cast<unsigned*>(shared_memory()));

    each_constant<max_slots>([&](auto number) {
      constexpr int at = decltype(number)::value;
      const Slot slot = frame.describe(at);
      if (slot.output == none || launch.slots[at].kind == Kind::output) return;
      const Operand& output = work.outputs[slot.output];
      if (output.data == nullptr) return;
      char* const matrix = locate(output, work.batch, index);
      if constexpr (shape_of<Program, at>.element == Element::scalar)
        if (launch.stores[slot.output].access == Access::entries)
          return copy(grid(frame.template slot<at>()), grid<S>(output, matrix), output.rows, output.columns);
      store_entries(frame.team, output, matrix, frame.template slot<at>());
    });
    sync_block();
  }
}

}  // namespace manymat::kernel
