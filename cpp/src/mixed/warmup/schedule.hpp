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

  /// Makes the next of the iterations, and learns from it.
  void iterate();

 private:
  void remember();
  void end_window(double progress);
  double hypers_autocorrelation_time() const;
  int affordable_sweeps(double hypers_time) const;

  MixedChain& chain_;
  std::int64_t n_iterations_, n_done_ = 0, n_window_sweeps_ = 0;
  Eigen::MatrixXd history_;  // of the hyperparameters
  Eigen::Index n_remembered_ = 0, window_start_ = 0;
  PredictorSummary::Window window_;
};

}  // namespace gibbous
