// Where a few large matrices leave most of the card idle, spare blocks help. A block that has a matrix posts
// a task, and takes its shares itself until none is left. So it never waits for a block that has not started.
#pragma once

#include "manymat/gpu/block.hpp"

namespace manymat::kernel {

// With a waiting loop in a kernel the compiler makes all of its code slower, so the stub says if it is
// wanted.
inline constexpr bool has_crew = MANYMAT_CREW;

namespace detail {

MANYMAT_INLINE int read_fresh(const int& word) { return *static_cast<const volatile int*>(&word); }

// What thread 0 finds, for all. Memory is fenced on both sides, which also drops stale lines from the cache.
template <class F>
MANYMAT_INLINE int from_first_thread(const F& find) {
  int& word = *reinterpret_cast<int*>(shared_memory());
  sync_block();
  if (threadIdx.x == 0) {
    __threadfence();
    word = find();
    __threadfence();
  }
  sync_block();
  return from_first_lane(word);
}

}  // namespace detail

// This block's, or null. It lies behind the words that merge a verdict.
MANYMAT_INLINE Mailbox*& own_mailbox() { return reinterpret_cast<Mailbox**>(shared_memory())[1]; }

MANYMAT_INLINE bool is_helped() { return has_crew && from_first_lane(own_mailbox() != nullptr) != 0; }

// Blocks count themselves off as they start, and the first ones get the matrices.
MANYMAT_INLINE int take_seat(const Launch& launch) {
  if (!has_crew) return blockIdx.x;
  if (launch.mailboxes == nullptr) {
    if (threadIdx.x == 0) own_mailbox() = nullptr;
    return blockIdx.x;
  }
  return detail::from_first_thread([&] {
    const int seat = atomicAdd(&launch.mailboxes->seated, 1);
    own_mailbox() = launch.mailboxes + seat % launch.seats;
    return seat;
  });
}

// Calls work(task, share) while there are shares to take, or if it `waits` until the mailbox is closed.
template <class Task, class Work>
MANYMAT_INLINE void take_shares(bool waits, const Work& work) {
  Mailbox& box = *own_mailbox();
  for (bool has_worked = false;; has_worked = true) {
    const int share = detail::from_first_thread([&] {
      if (has_worked) atomicAdd(&box.unfinished, -1);
      for (;; __nanosleep(100)) {
        if (detail::read_fresh(box.untaken) > 0)
          if (const int left = atomicAdd(&box.untaken, -1); left > 0) return left - 1;
        if (waits ? detail::read_fresh(box.is_closed) != 0 : detail::read_fresh(box.unfinished) == 0)
          return -1;
      }
    });
    if (share < 0) return;
    work(*reinterpret_cast<const Task*>(box.task), share);
  }
}

// take_shares() must follow, and returns when all are done.
template <class Task>
MANYMAT_INLINE void post(const Task& task, int shares) {
  static_assert(sizeof(Task) <= sizeof(Mailbox::task));
  Mailbox& box = *own_mailbox();
  detail::from_first_thread([&] {
    *reinterpret_cast<Task*>(box.task) = task;
    box.unfinished = shares;
    __threadfence();
    return atomicExch(&box.untaken, shares);
  });
}

MANYMAT_INLINE void close_mailbox() {
  if (has_crew && threadIdx.x == 0 && own_mailbox() != nullptr) atomicExch(&own_mailbox()->is_closed, 1);
}

}  // namespace manymat::kernel
