#include "tuning/layout.hpp"

#include <algorithm>
#include <array>

namespace manymat::tuning {
namespace {

using kernel::ceil_div;
using kernel::Placement;
using kernel::round_up;
using kernel::Slot;
using kernel::vector_bytes;

constexpr int bank_row_bytes = 128, most_registers = 255, reserved_shared_per_block = 1024;

// In elements, from one thread to the next in p, in q, and in the next team.
struct Spacing {
  int p, q, team;
};

// The passes that a warp needs when thread (p, q) of each team reads `bytes` at entry (p, q).
int bank_passes(const Choice& choice, int rows, int columns, Spacing apart, int element_bytes, int bytes) {
  const int banks = bank_row_bytes / bytes;
  std::array<int, kernel::warp_size> readers{};
  for (int lane = 0; lane < banks; ++lane) {
    const int p = lane % choice.p, q = lane / choice.p % choice.q, team = lane / (choice.p * choice.q);
    if (p < rows && q < columns)
      ++readers[(team * apart.team + p * apart.p + q * apart.q) * element_bytes / bytes % banks];
  }
  return std::ranges::max(readers);
}

// Such a program walks along rows and columns alike, and is too slow to gain from 16-byte copies.
Placement place_for_lines(const Problem& problem, const Choice& choice, const Slot& slot) {
  const int bytes = problem.element_bytes(slot), entries = slot.rows * slot.columns;
  const int most_padding = bank_row_bytes / bytes;
  Placement best{0, slot.columns, entries};
  double least = 1e9;
  for (int pitch = slot.columns; entries > 0 && pitch < slot.columns + (slot.rows > 1 ? 4 : 1); ++pitch)
    for (int gap = 0; gap < most_padding; ++gap) {
      const Placement place{0, pitch, slot.rows * pitch + gap};
      const int passes =
          bank_passes(choice, slot.rows, slot.columns, {pitch, 1, place.stride}, bytes, bytes) +
          bank_passes(choice, slot.columns, slot.rows, {1, pitch, place.stride}, bytes, bytes);
      const double cost = passes + 6.0 * place.stride / std::max(entries, most_padding);
      if (cost < least) least = cost, best = place;
    }
  return best;
}

// Pads rows and matrices against bank conflicts, but never so that 16-byte copies are lost.
Placement place_slot(const Problem& problem, const Choice& choice, const Slot& slot) {
  if (problem.traits().tile == kernel::none && problem.traits().passes > 0)
    return place_for_lines(problem, choice, slot);
  const int bytes = problem.element_bytes(slot), entries = slot.rows * slot.columns;
  const bool is_factor = problem.traits().chains_products && slot.rows > 1;
  const int step =
      slot.input != kernel::none || slot.output != kernel::none || is_factor ? vector_bytes / bytes : 1;
  Placement best{0, slot.columns, entries};
  if (entries == 0 || entries % step != 0) return best;

  // One column of threads reads whole rows, which the compiler does 16 bytes at a time. So it does a
  // factor's.
  const bool reads_vectors =
      (choice.q == 1 || is_factor) && step > 1 && slot.columns % step == 0 && !slot.read_only;
  const int most_padding = bank_row_bytes / bytes;
  double least = 1e9;
  const int longest =
      slot.rows > 1 && slot.columns % step == 0 ? slot.columns + most_padding / 2 : slot.columns;
  for (int pitch = slot.columns; pitch <= longest; pitch += step)
    for (int gap = 0; gap < most_padding; gap += step) {
      const Placement place{0, pitch, slot.rows * pitch + gap};
      const int passes = bank_passes(choice, slot.rows, slot.read_only ? 1 : slot.columns,
                                     {pitch, reads_vectors && is_factor ? step : 1, place.stride}, bytes,
                                     reads_vectors ? vector_bytes : bytes);
      const double cost = passes + 3.0 * place.stride / entries;
      if (cost < least) least = cost, best = place;
    }
  return best;
}

Placement place_scratch(const Problem& problem, const Choice& choice) {
  const kernel::Traits& traits = problem.traits();
  if (traits.tile == kernel::none) return {};
  const Slot tile = problem.slots().at[traits.tile];
  const int bytes = size_of(problem.type), per_vector = vector_bytes / bytes;
  const bool posts = traits.posts_columns && (traits.posts_publicly ? choice.p * choice.q : choice.q) > 1;
  const int boards = choice.p * choice.q > kernel::warp_size ? 2 : 1;
  const int columns = posts ? boards * kernel::board_length(tile.rows, choice.p, bytes) : 0;
  const int row = traits.pivots && choice.p > 1 && choice.method == Method::board
                      ? kernel::board_length(tile.columns, choice.q, bytes)
                      : 0;
  if (columns + row == 0) return {};
  // The next team starts where this team's threads stop, bank for bank.
  const int banks = bank_row_bytes / vector_bytes;
  const int wanted = choice.q == 1 ? 1 : std::max(choice.p, choice.q) % banks;
  int vectors = (columns + row) / per_vector;
  while (choice.teams > 1 && wanted != 0 && vectors % (2 * wanted) != wanted) ++vectors;
  return {0, columns, vectors * per_vector};
}

int estimate_registers(const Problem& problem, const Choice& choice) {
  const kernel::Traits& traits = problem.traits();
  const int words = size_of(problem.type) / 4;
  double held = traits.tile == kernel::none ? 14 + 14 * words : 0;
  if (choice.method == Method::jacobi) {
    const int per_row = problem.extents.k + problem.extents.n / 2 - 4;  // beyond what any program holds
    held += words * problem.extents.n * per_row;
  }
  for (const int slot : {traits.tile, traits.second_tile}) {
    if (slot == kernel::none) continue;
    const Share share = share_of(problem, choice, slot);
    const int lines = traits.pivots && share.rows == 1 ? 0
                      : traits.posts_columns           ? share.rows + std::min(share.columns, 4)
                                                       : std::min(share.rows, 8) + share.columns;
    held = std::max(held, (share.entries + lines) * words + (traits.pivots ? share.rows : 0));
  }
  return std::max(int(held) + 22 + 4 * words, 48);
}

}  // namespace

Share share_of(const Problem& problem, const Choice& choice, int slot) {
  const Slot tile = problem.slots().at[slot];
  Share share{ceil_div(tile.rows, choice.p), ceil_div(tile.columns, choice.q)};
  const bool is_triangle = tile.part == kernel::Part::lower;
  for (int j = 0; j < share.columns; ++j)
    share.entries += share.rows - (is_triangle ? j * choice.q / choice.p : 0);
  return share;
}

Layout lay_out(const Problem& problem, const Choice& choice, const cuda::DeviceInfo& device) {
  Layout layout;
  kernel::Config& config = layout.config;
  config.extents = problem.extents;
  config.variant = problem.variant;
  config.p = choice.p;
  config.q = choice.q;
  config.teams = choice.teams;
  config.method = choice.method;
  config.gathers = problem.regime == Regime::mixed;
  layout.registers = estimate_registers(problem, choice);
  const int longest = std::max({problem.extents.m, problem.extents.n, problem.extents.k});
  if (layout.registers > most_registers || longest >= largest_bucket) return layout;

  Long bytes = 0;
  const auto reserve = [&](Placement& place, int element_bytes) {
    place.offset = int(bytes);
    bytes +=
        (Long{choice.teams} * place.stride * element_bytes + vector_bytes - 1) / vector_bytes * vector_bytes;
    return bytes <= device.shared_per_block;
  };
  const kernel::Slots slots = problem.slots();
  const int on_chip = problem.traits().chains_products ? problem.traits().tile : slots.count();
  for (int number = 0; number < on_chip; ++number) {
    config.slots[number] = place_slot(problem, choice, slots.at[number]);
    if (!reserve(config.slots[number], problem.element_bytes(slots.at[number]))) return layout;
  }
  config.scratch = place_scratch(problem, choice);
  Placement directory{0, 0, 1};
  if (!reserve(config.scratch, size_of(problem.type)) || !reserve(directory, sizeof(kernel::DirectoryEntry)))
    return layout;
  config.directory = directory.offset;
  layout.shared_bytes = int(bytes);

  // Registers are dealt out in eights, to the warps of each quarter of a multiprocessor.
  const int warps = choice.p * choice.q * choice.teams / kernel::warp_size;
  const int warps_by_registers =
      device.registers_per_multiprocessor / 4 / (round_up(layout.registers, 8) * kernel::warp_size) * 4;
  const int reserved = device.arch >= 80 ? reserved_shared_per_block : 0;
  layout.resident_blocks =
      std::min({warps_by_registers / warps, device.threads_per_multiprocessor / kernel::warp_size / warps,
                device.shared_per_multiprocessor / (round_up(layout.shared_bytes, 128) + reserved),
                device.blocks_per_multiprocessor});
  return layout;
}

}  // namespace manymat::tuning
