#include "cpu/lapack/thread_limit.hpp"

#include <pthread.h>

#include <condition_variable>
#include <mutex>

#include "cpu/lapack/routines.hpp"

namespace manymat::cpu::lapack {
namespace {

struct Turns {
  std::mutex mutex;
  std::condition_variable changed;
  unsigned long tickets = 0, admitted = 0;  // in order of arrival, so that nobody starves
  int holders = 0, limit = 0;
  int replaced = 0;  // BLAS's own count, while ours is in force
};

// Never destroyed. A forked child has none of the holders, and its next call puts the count back.
Turns& turns() {
  static Turns* current = [] {
    pthread_atfork(nullptr, nullptr, [] {
      const int replaced = turns().replaced;
      (new (&turns()) Turns)->replaced = replaced;
    });
    return new Turns;
  }();
  return *current;
}

void restore(Turns& state) {
  if (state.replaced != 0) library()->set_threads(state.replaced);
  state.replaced = 0;
}

// A signal's handler may call us in the middle of a call, and must not wait for that call to end.
thread_local int depth = 0;

}  // namespace

ThreadLimit::ThreadLimit(int threads) {
  if (depth++ > 0) return;
  const Library& blas = *library();
  Turns& state = turns();
  std::unique_lock lock(state.mutex);
  const unsigned long ticket = state.tickets++;
  state.changed.wait(
      lock, [&] { return ticket == state.admitted && (state.holders == 0 || state.limit == threads); });
  ++state.admitted;
  state.changed.notify_all();
  state.limit = threads;
  if (state.holders++ > 0 || blas.set_threads == nullptr) return;
  restore(state);
  if (const int own = blas.get_threads(); own > threads) {
    state.replaced = own;
    blas.set_threads(threads);
  }
}

ThreadLimit::~ThreadLimit() {
  if (--depth > 0) return;
  Turns& state = turns();
  const std::lock_guard lock(state.mutex);
  if (--state.holders > 0) return;
  restore(state);
  state.changed.notify_all();
}

}  // namespace manymat::cpu::lapack
