// Tuning tables: the measured choice of kernel for a program, type, size and regime.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "manymat/kernel/board.hpp"

#include "cuda/jit.hpp"

namespace manymat::tuning {

// `full` fills the GPU, `few` does not, and `mixed` has sizes=. Where cuSOLVER competes, `one` is up to 2
// matrices and `several` up to 16, since its time grows with a batch that our kernels do all at once.
enum class Regime { full, few, mixed, one, several };

// Where a team keeps its matrix, or that a vendor's routine does the work.
enum class Route { registers, memory, vendor };

using kernel::Method;

struct Choice {
  Route route = Route::registers;
  int p = 1, q = 1;  // the team is p x q threads; powers of two, p <= 32, p * q <= 1024
  int teams = 1;     // matrices per block
  Method method = Method::usual;
  int panel = 0,
      span = 0;  // by panels: the columns factorised at once, and those applied to the rest at once

  bool operator==(const Choice&) const = default;
};

struct Row {
  std::string program;
  std::string dtype;  // float32, float64, complex64, complex128, float16 or bfloat16
  int m = 0, n = 0, k = 0;
  Regime regime = Regime::full;
  Choice choice;
  double ns = 0;  // per matrix, as measured; for people, never for choosing
};

// A table has one row for each key, and merging sorts by it.
using RowKey = std::tuple<std::string, std::string, Regime, int, int, int>;
inline RowKey key_of(const Row& row) { return {row.program, row.dtype, row.regime, row.n, row.m, row.k}; }

// Throws std::runtime_error with the line, the value and what is needed there.
std::vector<Row> parse_table(std::string_view text);
std::string format_table(std::span<const Row> rows);

// In MANYMAT_TUNING_DIR, else in the user's configuration folder: sm_90.csv for 90.
std::filesystem::path user_table_path(int arch);

// Replaces the rows with the same program, type, size and regime, and keeps the others. Safe against
// interruption and other writers. Throws, and changes nothing, if the file is damaged.
void merge_into_table(const std::filesystem::path& path, std::span<const Row> rows);

struct Tables {
  std::vector<Row> user, shipped;
};

// Read once for each architecture. A damaged user's table gives one warning that names the file, and no rows.
const Tables& tables(int arch);

// Named like "sm_90.csv". The build generates the definition.
std::span<const cuda::EmbeddedFile> shipped_tables();

}  // namespace manymat::tuning
