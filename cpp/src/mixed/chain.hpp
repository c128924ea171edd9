#pragma once

#include <Eigen/Core>
#include <deque>

#include "gibbous/mixed/model.hpp"
#include "mixed/block_sampler.hpp"
#include "mixed/chain_state.hpp"

namespace gibbous {

/// One chain of a mixed model: its blocks in turn, and the warm-up that tunes them.
class MixedChain {
 public:
  /// Starts at a random point near a mode. `plan` and `response` must outlive it.
  MixedChain(const Plan& plan, const Response& response, Moves moves, Rng rng, Workers& workers);
  MixedChain(const MixedChain&) = delete;

  /// Iteration `iteration` of `warmup`, from which it learns.
  void warm_up(std::int64_t iteration, std::int64_t warmup);
  /// As many sweeps as warm-up found worth making between two draws.
  void step();

  void read_state(MixedState& state);
  void set_state(const MixedState& state);
  /// Call this after the Response has changed.
  void refresh();
  void set_workers(Workers& workers) { chain_.workers = &workers; }
  const Eigen::VectorXd& eta() const { return chain_.eta; }

  /// Of the incomplete factors, at the current hyperparameters; see ConstrainedGaussian::largest_error().
  double largest_factor_error();

  /// Writes the reported parameters; `state` is left holding the state.
  void report(MixedState& state, double* parameters);

 private:
  template <class Visit>
  void for_each_block(Visit&& visit);
  void find_start();
  void remember(std::int64_t iteration, std::int64_t warmup);
  void end_window(double progress);
  double hypers_autocorrelation_time() const;
  int affordable_sweeps(double hypers_time) const;

  ChainState chain_;
  std::deque<BlockSampler> blocks_;
  Eigen::VectorXd shared_;  // the fixed effects, as the last block left them
  int sweeps_per_step_ = 1;

  // What warm-up gathers: earlier hyperparameters, and what the open window holds.
  Eigen::MatrixXd history_;
  Eigen::Index n_remembered_ = 0, window_start_ = 0;
  std::int64_t n_window_sweeps_ = 0;
  int n_summed_ = 0;
};

}  // namespace gibbous
