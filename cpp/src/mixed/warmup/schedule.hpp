// Warm-up runs the chain in windows of growing length. At the end of each it refits the surrogate and the
// proposals to that window's draws, so that each window mixes better than the last (Andrieu and Thoms 2008).
// Then all tuning stops, and what follows is an ordinary Markov chain.
#pragma once

#include <Eigen/Core>

#include "mixed/chain.hpp"

namespace gibbous {

class Warmup {
 public:
  Warmup(MixedChain& chain, std::int64_t n_iterations);
  /// Of no set length. It ends when more tuning would not repay a run that needs this effective sample size.
  static Warmup until_settled(MixedChain& chain, double ess);

  /// Makes the next of the iterations, and learns from it.
  void iterate();
  bool ended() const { return n_done_ == n_iterations_; }
  std::int64_t n_done() const { return n_done_; }

 private:
  void remember();
  double progress_at_window_end();
  bool has_settled() const;
  void fit_proposals(BlockSampler& block, const std::vector<Warp>& warps) const;
  void end_window(double progress);
  double blocks_autocorrelation_time() const;
  double hypers_autocorrelation_time() const;
  int affordable_sweeps(double hypers_time) const;

  MixedChain& chain_;
  std::int64_t n_iterations_, n_done_ = 0, n_sweeps_ = 0, n_window_sweeps_ = 0;
  double ess_ = 0;           // positive if the length is not set
  Eigen::MatrixXd history_;  // of the hyperparameters
  Eigen::Index n_remembered_ = 0, window_start_ = 0;
  PredictorSummary::Window window_;
};

}  // namespace gibbous
