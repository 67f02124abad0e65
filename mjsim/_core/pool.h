// A parallel loop on a few threads of our own.
//
// The caller works too, and never waits for a helper that has not joined in. So a helper that has
// no core, because other processes share them, costs the loop nothing.
#ifndef MJSIM_CORE_POOL_H_
#define MJSIM_CORE_POOL_H_

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "mjsim/_core/forks.h"

namespace mjsim {

using LoopBody = void (*)(void* argument, int thread, int index);

class Pool {
 public:
  // Counts the caller's thread. Throws if the others cannot start. Threads stay awake for `spin`
  // microseconds, which by default covers the Python between two quick steps.
  explicit Pool(int threads, int spin = 200) : threads_(threads), forks_(fork_count), spin_(spin) {
    // Helpers inherit this mask, which leaves signals to Python's threads.
    sigset_t asynchronous, saved;
    sigfillset(&asynchronous);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&asynchronous, fault);
    pthread_sigmask(SIG_BLOCK, &asynchronous, &saved);
    try {
      for (int i = 1; i < threads; i++) helpers_.emplace_back(&Pool::help, this, i);
    } catch (...) {
      pthread_sigmask(SIG_SETMASK, &saved, nullptr);
      stop();
      throw;
    }
    pthread_sigmask(SIG_SETMASK, &saved, nullptr);
  }

  // A fork leaves the helpers behind, and perhaps the lock held.
  bool survives() const { return forks_ == fork_count; }

  // What did not survive a fork is abandoned, since joining its threads would hang.
  static void destroy(Pool* pool) {
    if (pool && pool->survives()) delete pool;
  }

  // Runs the indices from `first` for about one time slice. Returns the first that has not run.
  int run(LoopBody body, void* argument, int first, int count) {
    if (count - first == 1) {
      body(argument, 0, first);
      return count;
    }
    body_ = body;
    argument_ = argument;
    count_ = count;
    deadline_ = Clock::now() + kSlice;
    next_.store(first, std::memory_order_relaxed);
    round_++;
    if (sleepers_) wake();
    work(0);
    round_++;
    await_helpers();
    return std::min(next_.load(std::memory_order_relaxed), count);
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::microseconds;

  static constexpr Microseconds kSlice{100000};  // until Python gets to see signals
  static constexpr Microseconds kSlowBody{1000};
  static constexpr Microseconds kDescheduled{100};  // a yield this long gave the core to another
  static constexpr Microseconds kNap{1000};
  static constexpr int kMaxClaim = 8;
  static constexpr int kPausesPerYield = 32;  // about a microsecond

  ~Pool() { stop(); }

  static void pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  // Spins until `ready`, and offers the core to other threads. Returns false after spin_, or as
  // soon as one has taken the offer, which sets `crowded`.
  template <class Condition>
  bool spin_until(Condition ready, bool& crowded) const {
    for (Clock::time_point start{}, last{};;) {
      for (int i = 0; i < kPausesPerYield; i++) {
        if (ready()) return true;
        pause();
      }
      if (start == Clock::time_point{}) start = last = Clock::now();
      sched_yield();
      const Clock::time_point now = Clock::now();
      crowded = now - last > kDescheduled;
      if (crowded || now - start > spin_) return false;
      last = now;
    }
  }

  void wake() {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
    }
    wakeup_.notify_all();
  }

  void stop() {
    stopping_ = true;
    wake();
    for (std::thread& helper : helpers_) helper.join();
  }

  void work(int thread) {
    int claim = 1;
    for (Clock::time_point began = Clock::now();;) {
      const int first = next_.fetch_add(claim, std::memory_order_relaxed);
      const int end = std::min(first + claim, count_);
      for (int i = first; i < end; i++) body_(argument_, thread, i);
      if (end == count_) return;
      const Clock::time_point now = Clock::now();
      if (now > deadline_) return;

      // Quick bodies go in runs, which shrink towards the end so that the threads finish together.
      claim = std::clamp((count_ - end) / (2 * threads_), 1, kMaxClaim);
      if (now - began > kSlowBody) claim = 1;
      began = now;
    }
  }

  void await_helpers() {
    bool crowded = false;
    if (spin_until([this] { return !working_; }, crowded)) return;
    std::unique_lock<std::mutex> lock(mutex_);
    caller_sleeps_ = true;
    finished_.wait(lock, [this] { return !working_; });
    caller_sleeps_ = false;
  }

  void help(int thread) {
    unsigned seen = 0, napped = 0;  // rounds
    const auto called = [&] {
      const unsigned round = round_;
      return (round % 2 && round != seen) || stopping_;
    };
    while (!stopping_) {
      bool crowded = false;
      if (!spin_until(called, crowded)) {
        // Where cores are short, waking for each quick loop would cost more than it brings. But
        // after a nap without a loop, the pool is idle.
        if (crowded && round_ != napped) {
          napped = round_;
          std::this_thread::sleep_for(kNap);
          continue;
        }
        std::unique_lock<std::mutex> lock(mutex_);
        sleepers_++;
        // Any change counts: a helper that woke too late for one loop is in time for the next.
        const unsigned round = round_;
        wakeup_.wait(lock, [&] { return round_ != round || called(); });
        sleepers_--;
      }
      working_++;
      const unsigned round = round_;
      if (round % 2 && round != seen) {
        seen = round;
        work(thread);
      }
      if (--working_ == 0 && caller_sleeps_) {
        {
          const std::lock_guard<std::mutex> lock(mutex_);
        }
        finished_.notify_one();
      }
    }
  }

  const int threads_, forks_;
  const Microseconds spin_;
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable wakeup_, finished_;
  std::atomic<bool> stopping_ = false, caller_sleeps_ = false;
  std::atomic<int> sleepers_ = 0;

  // The loop, which is written only while `round_` is even and no helper has joined.
  alignas(64) std::atomic<unsigned> round_ = 0;  // odd while helpers may join
  LoopBody body_ = nullptr;
  void* argument_ = nullptr;
  int count_ = 0;
  Clock::time_point deadline_;
  alignas(64) std::atomic<int> next_ = 0;
  std::atomic<int> working_ = 0;  // helpers that may be reading the loop
};

}  // namespace mjsim

#endif  // MJSIM_CORE_POOL_H_
