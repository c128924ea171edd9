// The Polya-Gamma move (Polson, Scott and Windle 2013): draw the weights, update the hyperparameters with the
// block's values integrated out, and draw those values jointly. It cannot stick, but is slow for rare events.
#pragma once

#include "mcmc/adaptive_metropolis.hpp"
#include "mixed/block_state.hpp"

namespace gibbous {

class PolyaGammaMove {
 public:
  explicit PolyaGammaMove(BlockState& state);

  void sweep(bool tuning);
  /// Rough processor cycles in a sweep.
  double work() const;

  Acceptance proposals;

 private:
  void update_own_parameters(bool tuning);

  BlockState& state_;
  int n_proposals_;
  Eigen::VectorXd gram_, noise_, deviation_;
};

}  // namespace gibbous
