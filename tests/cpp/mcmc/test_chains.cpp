#include <algorithm>
#include <set>
#include <stdexcept>
#include <thread>

#include "gibbous/mcmc/chains.hpp"
#include "testing.hpp"

using namespace gibbous;

namespace {

/// Records its iteration counts, and a sum of uniforms drawn in blocks across its threads.
class Walk : public Chain {
 public:
  Walk(Rng rng, Workers& workers, DrawMatrix<double>& draws) : workers_(workers), draws_(draws) {
    for (int block = 0; block < 5; ++block) blocks_.push_back({Rng(rng.bits()), 0});
  }
  void warm_up(std::int64_t, std::int64_t) override { ++warmed_; }
  void step() override {
    ++steps_;
    workers_.for_each(5, [&](int block) { blocks_[block].second += blocks_[block].first.uniform(); });
  }
  void record(std::int64_t row) override {
    draws_.row(row) << warmed_, steps_, blocks_[0].second + blocks_[4].second;
  }

 private:
  Workers& workers_;
  DrawMatrix<double>& draws_;
  std::vector<std::pair<Rng, double>> blocks_;
  double warmed_ = 0, steps_ = 0;
};

Control short_run() {
  Control control;
  control.n_iter = 30;
  control.warmup = 10;
  control.thin = 3;
  control.seed = 7;
  return control;
}

DrawMatrix<double> walk(const Control& control) {
  auto draws = allocate_draws<double>(control, 3);
  const auto recorded = run_chains(
      control, [&](int, Rng rng, Workers& workers) { return std::make_unique<Walk>(rng, workers, draws); });
  REQUIRE(recorded == std::vector(control.n_chains, control.n_saved()));
  return draws;
}

/// Runs chains that never end by themselves, calling step(chain) in each iteration.
std::vector<std::int64_t> run_for_ever(Control control, const std::function<void(int)>& step) {
  struct Endless : Chain {
    std::function<void()> action;
    void step() override { action(); }
    void record(std::int64_t) override {}
  };
  control.n_iter = 1'000'000'000'000;
  control.n_threads = 4;
  return run_chains(control, [&](int index, Rng, Workers&) {
    auto chain = std::make_unique<Endless>();
    chain->action = [&step, index] { step(index); };
    return chain;
  });
}

}  // namespace

TEST_CASE("warm up and thinning keep the right iterations") {
  const auto draws = walk(short_run());
  REQUIRE(draws.rows() == 4 * 7);
  for (int row = 0; row < draws.rows(); ++row)
    REQUIRE((draws(row, 0) == 10 && draws(row, 1) == 1 + 3 * (row % 7)));
}

TEST_CASE("chains differ and threads change nothing") {
  Control control = short_run();
  const auto expected = walk(control);
  REQUIRE(std::set{expected(0, 2), expected(7, 2), expected(14, 2), expected(21, 2)}.size() == 4);
  for (const int n_threads : {2, 3, 12}) {
    control.n_threads = n_threads;
    REQUIRE(walk(control) == expected);
  }
  control.n_chains = 1;
  control.first_chain = 2;
  REQUIRE(walk(control) == expected.middleRows(14, 7));
  control.seed = 8;
  REQUIRE(walk(control) != expected.middleRows(14, 7));
}

TEST_CASE("progress comes on the calling thread and ends complete") {
  Control control = short_run();
  std::int64_t last = -1;
  control.on_progress = [&, caller = std::this_thread::get_id()](std::int64_t done, std::int64_t total) {
    REQUIRE((std::this_thread::get_id() == caller && done >= last && total == 120));
    last = done;
  };
  walk(control);
  REQUIRE(last == 120);
}

TEST_CASE("cancelling keeps the draws so far") {
  Control control = short_run();
  std::atomic<int> steps = 0;
  control.should_cancel = [&] { return steps > 100; };
  const auto recorded = run_for_ever(control, [&](int chain) { steps += chain == 0 && steps <= 100; });
  REQUIRE(recorded[0] >= 30);
}

TEST_CASE("an exception from a chain or a callback stops all chains") {
  Control control = short_run();
  const auto fail = [](int chain) {
    if (chain == 2) throw std::runtime_error("chain two");
  };
  REQUIRE_THROWS_WITH(run_for_ever(control, fail), doctest::Contains("chain two"));
  control.on_progress = [](std::int64_t, std::int64_t) { throw std::runtime_error("the bar"); };
  REQUIRE_THROWS_WITH(run_for_ever(control, [](int) {}), doctest::Contains("the bar"));
}

TEST_CASE("workers run each task once and survive a failure") {
  Workers workers(4);
  const auto fail = [](int task) {
    if (task == 5) throw std::runtime_error("task five");
  };
  for (int count = 0; count < 200; ++count) {
    std::vector<int> calls(count);
    workers.for_each(count, [&](int task) { ++calls[task]; });
    REQUIRE(std::ranges::count(calls, 1) == count);
    if (count > 5) REQUIRE_THROWS_WITH(workers.for_each(count, fail), doctest::Contains("task five"));
  }
}

TEST_CASE("every thread has a stack of several megabytes") {
  std::atomic<int> arrived = 0;
  const auto fill_the_stack = [&](int) {
    volatile char pages[1500][4096];
    for (auto& page : pages) page[0] = 1;
    for (arrived += pages[0][0]; arrived < 3;) std::this_thread::yield();  // so each task has its own thread
  };
  run_cancellable([&](const std::atomic<bool>&) { Workers(3).for_each(3, fill_the_stack); }, nullptr);
  CHECK(arrived == 3);
}

TEST_CASE("impossible runs are refused") {
  Control control = short_run();
  control.warmup = 30;
  REQUIRE_THROWS_WITH(control.validate(), doctest::Contains("warmup (30) must be less than n_iter (30)"));
  control.n_iter = 100'000'000'000;
  REQUIRE_THROWS_WITH(allocate_draws<double>(control, 100'000), doctest::Contains("thin"));
}
