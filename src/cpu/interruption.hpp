// How a long call on the CPU is ended early.
#pragma once

#include <chrono>
#include <functional>

namespace manymat::cpu {

// While it lives, this thread's checkpoints call `check` once in each period. That ends the work by throwing.
class Interruption {
 public:
  static constexpr std::chrono::milliseconds period{100};

  explicit Interruption(std::function<void()> check);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // For between matrices: the check may itself call the library.
  static void checkpoint();

 private:
  std::function<void()> check_;
  std::chrono::steady_clock::time_point due_;
  Interruption* outer_;
};

}  // namespace manymat::cpu
