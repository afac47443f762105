// Memory for one matrix after another.
#pragma once

#include <memory>
#include <vector>

namespace manymat::cpu::lapack {

// The thread keeps small buffers for its next call, which would otherwise spend much of its time on them.
class Buffers {
 public:
  Buffers();
  ~Buffers();
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;

  // Aligned alike every time, since BLAS's bits may depend on that.
  char* take(std::size_t bytes);

  // Takes back all that was given.
  void reuse() { used_ = 0; }

 private:
  struct Block {
    std::unique_ptr<char[]> memory;
    std::size_t bytes = 0;
  };

  static thread_local std::vector<Block> kept_;
  std::vector<Block> blocks_;
  std::size_t used_ = 0;
};

}  // namespace manymat::cpu::lapack
