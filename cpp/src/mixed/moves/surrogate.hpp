// The surrogate move, on a WhitenedPosterior: update the hyperparameters with z held, and then z by
// Hamiltonian steps that rotate its Gaussian part exactly (Shahbaba, Lan, Johnson and Neal 2014). Now and
// then an elliptical slice (Murray, Adams and MacKay 2010), which cannot stick, takes their place.
// After very different data a chain lies far out, where the likelihood is nothing like its surrogate; slices
// along the line to the mode bring it in.
#pragma once

#include "mcmc/adaptive_metropolis.hpp"
#include "mixed/moves/whitened_posterior.hpp"

namespace gibbous {

class SurrogateMove {
 public:
  explicit SurrogateMove(BlockState& state);

  void sweep(bool tuning);
  /// Rough processor cycles in a sweep.
  double work() const;
  double proposal_work() const {
    return state_.block.cost.proposal(posterior.moves(), !posterior.reuses_spread());
  }

  /// Sets the length of trajectories from the tuning sweeps since the last call.
  void learn_length();

  WhitenedPosterior posterior;
  Acceptance trajectories, proposals;

 private:
  int n_proposals() const;
  double trajectory_work() const;
  void follow_trajectory(bool tuning);
  void slice_ellipse();
  void slice_radius();

  BlockState& state_;
  Eigen::VectorXd momentum_;
  Eigen::ArrayXd sum_, squares_;  // of the border's z
  double n_summed_ = 0;
};

}  // namespace gibbous
