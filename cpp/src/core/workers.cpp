#include "gibbous/core/workers.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

#include "core/thread.hpp"

namespace gibbous {

class Workers::Pool {
 public:
  ~Pool() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    posted_.notify_all();
    threads_.clear();
  }

  void run(int n_threads, int count, const std::function<void(int)>& task) {
    while (std::ssize(threads_) < std::min(n_threads, count) - 1) threads_.emplace_back([this] { serve(); });
    std::unique_lock lock(mutex_);
    task_ = &task;
    next_ = 0;
    count_ = count;
    posted_.notify_all();
    take_tasks(lock);
    finished_.wait(lock, [this] { return running_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      posted_.wait(lock, [this] { return closing_ || next_ < count_; });
      if (closing_) return;
      take_tasks(lock);
      finished_.notify_one();
    }
  }

  void take_tasks(std::unique_lock<std::mutex>& lock) {
    while (next_ < count_) {
      const int taken = next_++;
      ++running_;
      lock.unlock();
      std::exception_ptr failure;
      try {
        (*task_)(taken);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      --running_;
      if (failure && !failure_) {
        failure_ = failure;
        next_ = count_;
      }
    }
  }

  std::deque<Thread> threads_;
  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  const std::function<void(int)>* task_ = nullptr;
  int next_ = 0, count_ = 0, running_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
};

Workers::Workers(int n_threads, const std::atomic<bool>* cancelled)
    : n_threads_(n_threads), cancelled_(cancelled) {}

Workers::~Workers() = default;

void Workers::share(int count, const std::function<void(int)>& task) {
  if (!pool_) pool_ = std::make_unique<Pool>();
  pool_->run(n_threads_, count, [&](int k) {
    checkpoint();
    task(k);
  });
}

bool run_cancellable(const std::function<void(const std::atomic<bool>&)>& job,
                     const std::function<bool()>& should_cancel) {
  std::atomic<bool> cancelled = false;
  std::packaged_task<void()> task([&] { job(cancelled); });
  auto running = task.get_future();
  const Thread thread(std::ref(task));
  try {
    while (should_cancel && !cancelled &&
           running.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      cancelled = should_cancel();
    }
    running.get();
  } catch (const Cancelled&) {
    return false;
  } catch (...) {
    cancelled = true;  // the thread's destructor then waits for the job
    throw;
  }
  return true;
}

}  // namespace gibbous
