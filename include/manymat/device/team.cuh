// Who holds a matrix inside a user's kernel: one thread, or a team with some shared memory.
#pragma once

#include "manymat/program/det.hpp"
#include "manymat/program/gemm.hpp"
#include "manymat/program/qr.hpp"
#include "manymat/program/solve.hpp"
#include "manymat/program/svd.hpp"

namespace manymat::device {
namespace detail {

namespace program = kernel::program;

// Where a program's slots lie. Offsets are in bytes and pitches in elements.
struct Layout {
  int offsets[kernel::max_slots], pitches[kernel::max_slots];
  int boards, verdict, bytes;
};

// For teams of p rows. In shared memory an odd pitch spreads a column over the banks.
template <class Program, class S>
MANYMAT_ANYWHERE Layout lay_out(kernel::Dims dims, int p, bool is_shared) {
  constexpr int real = sizeof(kernel::RealOf<S>), element_bytes[] = {sizeof(S), real, 2 * real, sizeof(int)};
  const kernel::Slots slots = Program::slots(dims, 0);
  Layout layout{};
  const auto reserve = [&](int bytes) {
    const int offset = layout.bytes;
    layout.bytes += kernel::round_up(bytes, 16);
    return offset;
  };
  for (int number = 0; number < slots.count(); ++number) {
    const kernel::Slot slot = slots.at[number];
    layout.pitches[number] = slot.columns | int(is_shared);
    layout.offsets[number] = reserve(slot.rows * layout.pitches[number] * element_bytes[int(slot.element)]);
  }
  if (!is_shared) return layout;
  constexpr bool posts_columns = Program::traits.posts_columns;
  layout.boards = reserve(posts_columns ? 2 * kernel::board_length(dims.m, p, sizeof(S)) * sizeof(S) : 0);
  layout.verdict = reserve(2 * sizeof(unsigned));
  return layout;
}

// These programs need the most.
template <class S>
MANYMAT_ANYWHERE int most_bytes(int n) {
  int most = 0;
  for (int p = 1; p <= kernel::warp_size; p *= 2) {
    const kernel::Dims dims{n, n, n};
    const Layout layouts[] = {
        lay_out<program::Det, S>(dims, p, true), lay_out<program::Gemm, S>(dims, p, true),
        lay_out<program::Qr, S>(dims, p, true), lay_out<program::Solve, S>(dims, p, true),
        lay_out<program::Svd, S>(dims, p, true)};
    for (const Layout& layout : layouts) most = kernel::larger(most, layout.bytes);
  }
  return most;
}

}  // namespace detail

// A thread on its own. It never waits for another, so its neighbours may do something else.
struct Thread {
  static constexpr int P = 1, Q = 1, size = 1;
  static constexpr bool has_workspace = false;

  struct Members : kernel::Team<1, 1> {
    static constexpr bool is_alone = true;

    using Team::Team;
  };
};

// One team's shared memory, for any function of matrices of S with no extent above N.
template <class S, int N>
struct Workspace {
  // An odd number of vectors, so that neighbouring teams start in different banks.
  alignas(16) char bytes[detail::most_bytes<S>(N) | 16];
};

// Rows x Columns neighbours in a one-dimensional block, made by team().
template <int Rows, int Columns, int Bytes>
struct Team {
  static constexpr int P = Rows, Q = Columns, size = P * Q, workspace_bytes = Bytes;
  static constexpr bool has_workspace = true;
  static_assert(P > 0 && P <= kernel::warp_size && Q > 0 && (size & (size - 1)) == 0,
                "manymat: a team's sides must be powers of two, with at most 32 rows");

  using Members = kernel::Team<P, Q>;

  char* workspace;

  MANYMAT_INLINE explicit Team(char* memory) : workspace(memory) {}
};

// The calling thread's team, given a workspace for each team of the block. All threads of a warp must call
// each function together. A team of more than 32 threads must be the whole block.
template <int P, int Q, class S, int N, int Teams>
MANYMAT_INLINE auto team(Workspace<S, N> (&workspaces)[Teams]) {
  static_assert(P * Q > kernel::warp_size ? Teams == 1 : Teams * P * Q % kernel::warp_size == 0,
                "manymat: a block must be whole warps of teams, or else one team");
  return Team<P, Q, sizeof(Workspace<S, N>)>(workspaces[threadIdx.x / (P * Q)].bytes);
}

}  // namespace manymat::device
