#include "cpu/interruption.hpp"

#include <utility>

namespace manymat::cpu {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Interruption* innermost = nullptr;

}  // namespace

Interruption::Interruption(std::function<void()> check)
    : check_(std::move(check)), due_(Clock::now() + period), outer_(std::exchange(innermost, this)) {}

Interruption::~Interruption() { innermost = outer_; }

void Interruption::checkpoint() {
  Interruption* const current = innermost;
  if (current == nullptr || Clock::now() < current->due_) return;
  current->due_ = Clock::time_point::max();  // so that a call from within the check does not check again
  current->check_();
  current->due_ = Clock::now() + period;
}

}  // namespace manymat::cpu
