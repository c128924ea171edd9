#pragma once

#include <cerrno>
#include <functional>
#include <system_error>
#include <utility>

#include "core/system.hpp"

namespace gibbous {

/// A thread that is joined on destruction, and has the same stack on every system. The likelihoods keep their
/// batches on the stack, and the 512 KB that macOS gives a std::thread would not hold them.
class Thread {
 public:
  /// `job` must not throw.
  explicit Thread(std::function<void()> job) : job_(std::move(job)) {
#if defined(_WIN32)
    handle_ = reinterpret_cast<HANDLE>(_beginthreadex(nullptr, kStackBytes, run<unsigned>, this,
                                                      STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
    const int error = handle_ == nullptr ? errno : 0;
#else
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    const int error = pthread_create(&handle_, &attributes, run<void*>, this);
    pthread_attr_destroy(&attributes);
#endif
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  }

  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

  ~Thread() {
#if defined(_WIN32)
    WaitForSingleObject(handle_, INFINITE);
    CloseHandle(handle_);
#else
    pthread_join(handle_, nullptr);
#endif
  }

 private:
  static constexpr unsigned kStackBytes = 8 << 20;

  template <class Status>
  static Status run(void* self) noexcept {
    static_cast<Thread*>(self)->job_();
    return {};
  }

  std::function<void()> job_;
#if defined(_WIN32)
  HANDLE handle_;
#else
  pthread_t handle_;
#endif
};

}  // namespace gibbous
