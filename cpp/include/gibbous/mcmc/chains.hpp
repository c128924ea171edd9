// The one chain driver: warm-up, thinning, threads, progress and cancellation for every sampler.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "gibbous/core/random.hpp"
#include "gibbous/core/workers.hpp"

namespace gibbous {

struct Control {
  std::int64_t n_iter = 2000;  ///< iterations of each chain, warm-up included
  std::int64_t warmup = 1000;
  std::int64_t thin = 1;
  std::uint64_t seed = 0;
  int n_chains = 4;
  int n_threads = 1;    ///< across chains first, then within each; never changes a draw
  int first_chain = 0;  ///< the stream of this run's first chain, so that chains can run apart

  /// Both are called on the thread that started the run, about twenty times a second.
  std::function<void(std::int64_t iterations_done, std::int64_t iterations_in_all)> on_progress;
  std::function<bool()> should_cancel;

  /// Draws that each chain keeps.
  std::int64_t n_saved() const { return (n_iter - warmup - 1) / thin + 1; }
  /// Throws std::invalid_argument unless the settings make a run.
  void validate() const;
};

/// What a sampler gives the driver. All calls to one chain come from one thread.
class Chain {
 public:
  virtual ~Chain() = default;
  /// Iteration `iteration` of `warmup`, during which the chain may tune itself.
  virtual void warm_up(std::int64_t /*iteration*/, std::int64_t /*warmup*/) { step(); }
  virtual void step() = 0;
  /// Writes the current state to this row of the run's draws.
  virtual void record(std::int64_t row) = 0;
};

/// Makes chain `chain` (from 0 in this run) with its own stream and threads; `workers` outlives it.
using ChainFactory = std::function<std::unique_ptr<Chain>(int chain, Rng rng, Workers& workers)>;

/// Runs the chains, and returns how many draws each recorded: fewer than n_saved() only after a cancellation.
/// Chain c records rows c * n_saved() onwards. An exception from a chain or a callback stops all chains and
/// is thrown on. No thread outlives the call.
std::vector<std::int64_t> run_chains(const Control& control, const ChainFactory& make_chain);

template <class Scalar>
using DrawMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Throws std::invalid_argument, with the size and a `thin` that fits, if the run's draws exceed the memory
/// that this process may use.
void check_draws_fit(const Control& control, std::int64_t bytes_per_draw);

/// Uninitialised room for a run's draws.
template <class Scalar>
DrawMatrix<Scalar> allocate_draws(const Control& control, Eigen::Index n_columns) {
  check_draws_fit(control, n_columns * static_cast<std::int64_t>(sizeof(Scalar)));
  return DrawMatrix<Scalar>(control.n_chains * control.n_saved(), n_columns);
}

}  // namespace gibbous
