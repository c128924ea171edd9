// Long calls release the GIL, and still answer Ctrl-C.
#pragma once

#include <optional>

#include "bindings.hpp"
#include "gibbous/mcmc/chains.hpp"

namespace gibbous::python {

/// A `should_cancel` callback that runs Python's signal handlers and keeps what they raise.
/// Create and destroy it with the GIL held.
class SignalWatch {
 public:
  std::function<bool()> callback() {
    return [this] { return raises([] {}); };
  }

  /// Calls Python code and then the signal handlers, with the GIL; true once either has raised.
  template <class Call>
  bool raises(Call&& call) {
    const py::gil_scoped_acquire gil;
    try {
      if (!raised_) call();
      if (!raised_ && PyErr_CheckSignals() != 0) throw py::error_already_set();
    } catch (const py::error_already_set& error) {
      raised_ = error;
    }
    return raised_.has_value();
  }

  /// The exception, or None.
  py::object raised() const { return raised_ ? raised_->value() : py::none(); }

  void rethrow() const {
    if (raised_) throw *raised_;
  }

 private:
  std::optional<py::error_already_set> raised_;
};

/// Calls run(control) without the GIL, reporting to progress(done, total) unless that is None.
/// Returns (result, exception): the second is what stopped the run early, such as KeyboardInterrupt, or None.
template <class Run>
py::tuple run_interruptibly(Control control, const py::object& progress, Run&& run) {
  SignalWatch watch;
  control.should_cancel = watch.callback();
  if (!progress.is_none()) {
    control.on_progress = [&](std::int64_t done, std::int64_t total) {
      watch.raises([&] { progress(done, total); });
    };
  }
  auto result = [&] {
    const py::gil_scoped_release release;
    return run(control);
  }();
  return py::make_tuple(std::move(result), watch.raised());
}

/// Returns job(workers), computed without the GIL. Ctrl-C stops it at its next checkpoint, and is raised
/// here.
template <class Job>
auto call_interruptibly(int n_threads, Job&& job) {
  std::optional<std::invoke_result_t<Job, Workers&>> result;
  SignalWatch watch;
  {
    const py::gil_scoped_release release;
    run_cancellable(
        [&](const std::atomic<bool>& cancelled) {
          Workers workers(n_threads, &cancelled);
          result.emplace(job(workers));
        },
        watch.callback());
  }
  watch.rethrow();
  return std::move(*result);
}

}  // namespace gibbous::python
