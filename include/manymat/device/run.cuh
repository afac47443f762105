// The back end inside a user's kernel: fills a program's slots from registers, runs it, and reads them back.
#pragma once

#include "manymat/device/matrix.cuh"
#include "manymat/gpu/block.hpp"

namespace manymat::device::detail {

// The slot that is the program's input or output of that number.
template <class Program>
MANYMAT_ANYWHERE int slot_of(kernel::Dims dims, bool is_output, int number) {
  const kernel::Slots slots = Program::slots(dims, 0);
  int at = 0;
  while ((is_output ? slots.at[at].output : slots.at[at].input) != number) ++at;
  return at;
}

// A matrix that stands for one of those. An output may be smaller than its slot.
template <class Held, int Number, bool IsOutput, bool Transposed>
struct Operand {
  static constexpr int number = Number;
  static constexpr bool is_output = IsOutput;

  Held& matrix;

  template <class Slot>
  MANYMAT_INLINE void exchange(Slot slot, bool fatal) const {
    using S = typename Slot::Element;
    matrix.each([&](int row, int column, auto& x) {
      S& entry = Transposed ? slot(column, row) : slot(row, column);
      if constexpr (IsOutput)
        x = kernel::select(fatal, kernel::all_nan<S>(), entry);
      else
        entry = x;
    });
  }
};

template <int Number, bool Transposed = false, class Held>
MANYMAT_INLINE Operand<const Held, Number, false, Transposed> input(const Held& matrix) {
  return {matrix};
}
template <int Number, bool Transposed = false, class Held>
MANYMAT_INLINE Operand<Held, Number, true, Transposed> output(Held& matrix) {
  return {matrix};
}

template <class Program, class S, kernel::Dims Extents, int Variant = 0, class Owner, class... Operands>
MANYMAT_INLINE int run(Owner owner, bool flag, Operands... operands) {
  using Members = typename Owner::Members;
  constexpr Layout layout = lay_out<Program, S>(Extents, Owner::P, Owner::has_workspace);
  constexpr auto method = Owner::size == 1 && Extents.n <= Program::traits.largest_jacobi
                              ? kernel::Method::jacobi
                              : kernel::Method::usual;
  // Where every index is a constant, the compiler turns a thread's own slots into registers.
  alignas(16) char own[Owner::has_workspace ? 1 : layout.bytes];
  char* memory = own;
  if constexpr (Owner::has_workspace) {
    static_assert(layout.bytes <= Owner::workspace_bytes, "manymat: the team's Workspace is too small");
    memory = owner.workspace;
  }

  const kernel::Options options{.flag = flag};
  kernel::Frame<Program, S, Members, Extents, method> frame{
      .team = Members(threadIdx.x),
      .dims = {Extents.m, Extents.n, Extents.k},
      .variant = Variant,
      .options = options,
      .size = kernel::no_index,
      .scratch = {reinterpret_cast<S*>(memory + layout.boards), nullptr, nullptr}};
  MANYMAT_UNROLL
  for (int number = 0; number < kernel::max_slots; ++number) {
    frame.memory[number] = memory + layout.offsets[number];
    frame.pitch[number] = layout.pitches[number];
  }
  const auto exchange = [&]<class One>(One operand, bool is_turn, bool fatal) {
    if (is_turn)
      operand.exchange(frame.template slot<slot_of<Program>(Extents, One::is_output, One::number)>(), fatal);
  };

  frame.team.sync();  // the last call's results have been read
  (exchange(operands, !Operands::is_output, false), ...);
  frame.team.sync();
  Program::run(frame);
  if (frame.team.anywhere(frame.verdict.is_remarkable()))
    kernel::merge_verdicts(frame.team, reinterpret_cast<unsigned*>(memory + layout.verdict), frame.verdict);
  constexpr bool singular_is_fatal = Program::traits.singular_is_fatal;
  (exchange(operands, Operands::is_output, frame.verdict.is_fatal(singular_is_fatal)), ...);
  return frame.verdict.status();
}

}  // namespace manymat::device::detail
