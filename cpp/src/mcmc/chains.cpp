#include "gibbous/mcmc/chains.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace gibbous {
namespace {

constexpr std::int64_t kMostIterations = 1'000'000'000'000;
constexpr int kMostChains = 10'000;
constexpr int kMostThreads = 1024;

/// On a cache line of its own, so that chains do not slow each other.
struct alignas(64) Counter {
  std::atomic<std::int64_t> iterations = 0;
};

}  // namespace

void Control::validate() const {
  require(n_iter >= 1 && n_iter <= kMostIterations, "n_iter must be between 1 and 1e12, not ", n_iter);
  require(warmup >= 0, "warmup must not be negative, but is ", warmup);
  require(warmup < n_iter, "warmup (", warmup, ") must be less than n_iter (", n_iter,
          "), which counts the warm-up too");
  require(thin >= 1, "thin must be at least 1, not ", thin);
  require(n_chains >= 1 && n_chains <= kMostChains, "n_chains must be between 1 and ", kMostChains, ", not ",
          n_chains);
  require(n_threads >= 1 && n_threads <= kMostThreads, "n_threads must be between 1 and ", kMostThreads,
          ", not ", n_threads);
  require(first_chain >= 0, "first_chain must not be negative, but is ", first_chain);
}

std::vector<std::int64_t> run_chains(const Control& control, const ChainFactory& make_chain) {
  control.validate();
  std::vector<std::int64_t> recorded(control.n_chains, 0);
  std::vector<Counter> counters(control.n_chains);
  std::atomic<bool> failed = false;

  const auto run_chain = [&](int index, const std::atomic<bool>& cancelled) {
    Workers workers(std::max(1, control.n_threads / control.n_chains), &cancelled);
    const auto stream = static_cast<std::uint64_t>(control.first_chain) + index;
    const auto chain = make_chain(index, Rng(control.seed, stream), workers);
    for (std::int64_t iteration = 0; iteration < control.n_iter && !failed; ++iteration) {
      workers.checkpoint();
      if (iteration < control.warmup) {
        chain->warm_up(iteration, control.warmup);
      } else {
        chain->step();
        if ((iteration - control.warmup) % control.thin == 0) {
          chain->record(index * control.n_saved() + recorded[index]);
          ++recorded[index];
        }
      }
      counters[index].iterations.store(iteration + 1, std::memory_order_relaxed);
    }
  };
  const auto report = [&] {
    std::int64_t done = 0;
    for (const auto& counter : counters) done += counter.iterations.load(std::memory_order_relaxed);
    if (control.on_progress) control.on_progress(done, control.n_iter * control.n_chains);
  };

  run_cancellable(
      [&](const std::atomic<bool>& cancelled) {
        Workers(control.n_threads, &cancelled).for_each(control.n_chains, [&](int index) {
          try {
            run_chain(index, cancelled);
          } catch (...) {
            failed = true;
            throw;
          }
        });
      },
      [&] {
        report();
        return control.should_cancel && control.should_cancel();
      });
  report();
  return recorded;
}

}  // namespace gibbous
