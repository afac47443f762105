#include "cpu/lapack/buffers.hpp"

namespace manymat::cpu::lapack {

thread_local std::vector<Buffers::Block> Buffers::kept_;

Buffers::Buffers() { blocks_.swap(kept_); }

Buffers::~Buffers() {
  constexpr std::size_t most_kept_bytes = 4 << 20;
  std::size_t bytes = 0;
  for (const Block& block : blocks_) bytes += block.bytes;
  if (bytes <= most_kept_bytes) blocks_.swap(kept_);
}

char* Buffers::take(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  bytes += alignment;
  if (used_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[used_++];
  if (block.bytes < bytes) block = {std::unique_ptr<char[]>(new char[bytes]), bytes};
  char* const start = block.memory.get();
  return start + -reinterpret_cast<std::size_t>(start) % alignment;
}

}  // namespace manymat::cpu::lapack
