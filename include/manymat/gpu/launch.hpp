// What the host tells a GPU kernel: a Config when it is compiled, and a Launch when it runs.
#pragma once

#include "manymat/kernel/operand.hpp"

namespace manymat::kernel {

// Up to here a kernel's extents are the matrix's own; above, they are a bucket's.
inline constexpr int largest_exact_extent = 16;

inline constexpr int vector_bytes = 16;

// Classes of sizes end at multiples of this, which are whole vectors in any type.
inline constexpr int size_class_step = 8;

// A slot in shared memory, once for each team. The offset is in bytes and the rest in elements.
struct Placement {
  int offset = 0, pitch = 0, stride = 0;
};

struct Config {
  Dims extents;
  int variant = 0;
  int p = 1, q = 1, teams = 1;
  Method method = Method::usual;
  Placement slots[max_slots];
  Placement scratch;  // the pitch leads from the column boards to the row board
  int directory = 0;
  bool gathers = false;  // its matrices, by their sizes
};

// Whether a slot can be copied in 16-byte vectors, none of which crosses a gap.
MANYMAT_ANYWHERE bool has_vectors(const Slot& slot, Placement place, int element_bytes) {
  const int run = place.pitch == slot.columns ? slot.rows * slot.columns : slot.columns;
  const int apart = place.pitch == slot.columns ? run : place.pitch;
  return (run | apart | place.stride) * element_bytes % vector_bytes == 0;
}

// The same for a block's slots taken together, whose vectors may cross from one matrix into the next.
MANYMAT_ANYWHERE bool has_block_vectors(const Slot& slot, Placement place, int element_bytes, int teams) {
  return has_vectors(slot, place, element_bytes) ||
         (place.stride == slot.rows * slot.columns &&
          teams * place.stride * element_bytes % vector_bytes == 0);
}

// How a block copies an operand, the fastest first.
enum class Access : unsigned char {
  packed,         // the block's matrices are one aligned run, just as large as their slots
  packed_halves,  // the same in a 16-bit type
  vectors,        // aligned 16-byte pieces of rows
  entries,        // aligned entries of the computed type
  converted,      // anything
};

// Which index is to change from one thread to the next, so that global accesses coalesce.
enum class Fastest : unsigned char { column, row, matrix };

struct Transfer {
  Access access = Access::converted;
  Fastest fastest = Fastest::column;
};

// How a kernel goes by panels.
struct Panels {
  int width = 0;                // columns that LU and QR factorise at once
  int span = 0;                 // columns that act on the rest of the matrix together
  int held_rows = 0;            // of the tallest panel that goes into registers
  int staged_rows = 0;          // of the tallest that goes into shared memory; 0 if all go into registers
  bool shares_vectors = false;  // whether those of a SpectralRoom lie in shared memory
};

// Such a kernel's own shared memory, in elements: a triangle to solve with and its divisors, the boards, and
// then a panel or a corner.
struct StageLayout {
  int element_bytes;

  MANYMAT_ANYWHERE int side() const { return element_bytes > 8 ? 16 : 32; }
  MANYMAT_ANYWHERE int pitch() const { return side() + vector_bytes / element_bytes; }
  MANYMAT_ANYWHERE int divisors() const { return side() * pitch(); }
  MANYMAT_ANYWHERE int row_board() const { return divisors() + 2 * side(); }
  MANYMAT_ANYWHERE int column_boards() const { return row_board() + 4 * side(); }
  MANYMAT_ANYWHERE int panel(Panels panels) const {
    return column_boards() + 2 * board_length(panels.held_rows, warp_size, element_bytes);
  }
  MANYMAT_ANYWHERE int bytes(Panels panels) const {
    const int entries = larger(panels.held_rows, panels.staged_rows) * (panels.width + 1);
    return round_up((panel(panels) + larger(entries, side() * (side() + 3))) * element_bytes, vector_bytes);
  }
};

// Where a slot lives when the tile is in memory.
struct Residence {
  enum class Kind : unsigned char { shared, workspace, input, output } kind = Kind::shared;
  Long offset = 0;  // bytes
  int pitch = 0;    // elements
};

// Through which a block shares its work with others. It starts as zeros.
struct alignas(128) Mailbox {
  int untaken, unfinished, is_closed;
  int seated;  // only in the first
  alignas(128) char task[128];
};

struct Launch {
  Work work;
  Long first = 0, end = 0;  // the batch entries of this launch
  Transfer loads[max_operands], stores[max_operands];

  Residence slots[max_slots], board, tags, spare, vectors;
  char* workspace = nullptr;
  Long workspace_per_block = 0;
  int seats = 0;  // the blocks that take matrices; any others help them
  unsigned* tickets =
      nullptr;  // if given, blocks draw their next matrices from this count, which starts as zero
  Mailbox* mailboxes = nullptr;  // one for each seat, if there are blocks to spare
};

// One matrix of a block's current operand. Afterwards the same room serves to merge a team's verdicts.
struct alignas(16) DirectoryEntry {
  char* matrix;
  Extent extent;
};

}  // namespace manymat::kernel
