#include "cpu/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

#include "cpu/interruption.hpp"
#include "manymat/context.hpp"

namespace manymat {
namespace {

constexpr int most_threads = 4096;

int default_threads() {
  // OpenMP allows a list, whose first entry is the outermost level.
  if (const char* text = std::getenv("OMP_NUM_THREADS"))
    if (const long count = std::strtol(text, nullptr, 10); count > 0)
      return int(std::min<long>(count, most_threads));
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return int(std::max(1U, std::thread::hardware_concurrency()));
}

std::atomic<int>& thread_count() {
  static std::atomic<int> count = default_threads();
  return count;
}

struct Task {
  const std::function<void(Long, Long)>& f;
  Long count, grain;
  int wanted;  // helpers that may still join
  int helping = 0;
  std::atomic<Long> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr error{};

  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      if (!has_failed.exchange(true)) error = std::current_exception();
    }
  }

  void work() {
    attempt([this] {
      for (Long first = next.fetch_add(grain); first < count && !has_failed; first = next.fetch_add(grain))
        f(first, std::min(count, first + grain));
    });
  }

  // A run can be long, so a helper leaves it once another thread has failed or been interrupted.
  void help() {
    const cpu::Interruption interruption([this] {
      if (has_failed) throw std::exception();
    });
    work();
  }
};

// Helpers join whichever tasks want them, so calls from several threads share one set.
class Pool {
 public:
  void run(Task& task) {
    std::unique_lock lock(mutex_);
    try {
      for (; helpers_ < task.wanted; ++helpers_) std::thread([this] { help(); }).detach();
    } catch (const std::system_error&) {
      task.wanted = helpers_;  // the system allows no more threads
    }
    if (task.wanted > 0) open_.push_back(&task);
    lock.unlock();
    posted_.notify_all();
    task.work();
    lock.lock();
    open_.remove(&task);
    while (!finished_.wait_for(lock, cpu::Interruption::period, [&] { return task.helping == 0; })) {
      lock.unlock();
      task.attempt(cpu::Interruption::checkpoint);
      lock.lock();
    }
  }

 private:
  [[noreturn]] void help() {
    std::unique_lock lock(mutex_);
    while (true) {
      posted_.wait(lock, [&] { return !open_.empty(); });
      Task& task = *open_.front();
      if (--task.wanted == 0) open_.pop_front();
      ++task.helping;
      lock.unlock();
      task.help();
      lock.lock();
      if (--task.helping == 0) finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  std::list<Task*> open_;
  int helpers_ = 0;
};

// Never destroyed, since its threads live to the end. A forked child has none of them, and starts afresh.
Pool& pool() {
  static Pool* current = [] {
    pthread_atfork(nullptr, nullptr, [] { new (&pool()) Pool; });
    return new Pool;
  }();
  return *current;
}

}  // namespace

void set_num_threads(int count) {
  if (count < 1 || count > most_threads)
    throw std::invalid_argument("set_num_threads: n is " + std::to_string(count) + ", but needs 1 to " +
                                std::to_string(most_threads));
  thread_count() = count;
}

int get_num_threads() { return thread_count(); }

void cpu::parallel_for(Long count, Long grain, int threads, const std::function<void(Long, Long)>& f) {
  const auto helpers = int(std::min<Long>(threads, (count + grain - 1) / grain) - 1);
  if (helpers <= 0) return f(0, count);
  Task task{f, count, grain, helpers};
  pool().run(task);
  if (task.error) std::rethrow_exception(task.error);
}

}  // namespace manymat
