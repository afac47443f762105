// Turns a matrix over, for entries of `Size` bytes, with the vectors that every processor has.
#pragma once

#include <cstring>

#include "cpu/lapack/copies.hpp"

namespace manymat::cpu::lapack {

// Swaps the rows and columns of a square whose rows are one vector each.
template <int Size>
void transpose_square(const char* from, Long from_pitch, char* to, Long to_pitch) {
  typedef int Row __attribute__((vector_size(16)));  // NOLINT(modernize-use-using): GCC needs this form
  constexpr int side = 16 / Size;
  Row rows[side];
  kernel::each<side>([&](int i) { std::memcpy(&rows[i], from + i * from_pitch, 16); });
  const auto trade = [](Row& a, Row& b, auto words) {
    const Row first =
        words == 1 ? __builtin_shufflevector(a, b, 0, 4, 1, 5) : __builtin_shufflevector(a, b, 0, 1, 4, 5);
    b = words == 1 ? __builtin_shufflevector(a, b, 2, 6, 3, 7) : __builtin_shufflevector(a, b, 2, 3, 6, 7);
    a = first;
  };
  if constexpr (side == 2) trade(rows[0], rows[1], 2);
  if constexpr (side == 4) {
    trade(rows[0], rows[1], 1), trade(rows[2], rows[3], 1);
    trade(rows[0], rows[2], 2), trade(rows[1], rows[3], 2);
    std::swap(rows[1], rows[2]);
  }
  kernel::each<side>([&](int i) { std::memcpy(to + i * to_pitch, &rows[i], 16); });
}

// A band is one cache line of each row that is read.
inline constexpr int band_bytes = 64;

// Writes a part, and a little more, of a matrix at least one band each way. The last band and the last square
// overlap those before.
template <int Size>
void transpose(const char* from, Long from_pitch, char* to, Long to_pitch, kernel::Extent result, Part part) {
  constexpr int side = 16 / Size, band = band_bytes / Size;
  for (int next = 0; next < result.rows; next += band) {
    const int top = std::min(next, result.rows - band);
    const auto [start, end] = columns_of(part, top, top + band, result.columns);
    for (int c = start; c < end; c += side) {
      const Long left = std::min(c, result.columns - side);
      kernel::each<band / side>([&](int i) {
        const Long r = top + i * side;
        transpose_square<Size>(from + left * from_pitch + r * Size, from_pitch,
                               to + r * to_pitch + left * Size, to_pitch);
      });
    }
  }
}

}  // namespace manymat::cpu::lapack
