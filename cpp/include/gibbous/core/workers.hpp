#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>

namespace gibbous {

/// Thrown inside a job to unwind it once it has been cancelled.
struct Cancelled : std::exception {
  const char* what() const noexcept override { return "cancelled"; }
};

/// The threads of one job, and its link to cancellation. Threads start on first use.
class Workers {
 public:
  explicit Workers(int n_threads = 1, const std::atomic<bool>* cancelled = nullptr);
  ~Workers();

  /// Throws Cancelled if the job was cancelled. Long loops call it.
  void checkpoint() const {
    if (cancelled_ != nullptr && cancelled_->load(std::memory_order_relaxed)) throw Cancelled();
  }

  /// Calls task(0), ..., task(count - 1) in any order and on any of the threads, and waits for all.
  /// The first exception is thrown on. Tasks must not call for_each on the same Workers.
  template <class Task>
  void for_each(int count, Task&& task) {
    if (count > 1 && n_threads_ > 1) return share(count, std::ref(task));
    for (int k = 0; k < count; ++k) {
      checkpoint();
      task(k);
    }
  }

 private:
  class Pool;
  void share(int count, const std::function<void(int)>& task);

  int n_threads_;
  const std::atomic<bool>* cancelled_;
  std::unique_ptr<Pool> pool_;
};

/// Runs `job` on a thread of its own, while this thread calls `should_cancel` (if set) about twenty times a
/// second. Once that returns true or throws, `cancelled` is raised and the job is waited for. Returns false
/// if the job ended by throwing Cancelled; any other exception, from either side, is thrown on.
bool run_cancellable(const std::function<void(const std::atomic<bool>& cancelled)>& job,
                     const std::function<bool()>& should_cancel);

}  // namespace gibbous
