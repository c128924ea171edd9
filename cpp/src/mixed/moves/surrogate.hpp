// The surrogate move, on a WhitenedPosterior: update the hyperparameters with z held, and then z by
// Hamiltonian steps that rotate its Gaussian part exactly (Shahbaba, Lan, Johnson and Neal 2014). Now and
// then an elliptical slice (Murray, Adams and MacKay 2010), which cannot stick, takes their place.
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

  WhitenedPosterior posterior;
  AdaptiveMetropolis hyper_updates;
  StepSize angle;  ///< of one Hamiltonian step

 private:
  int n_proposals() const;
  double trajectory_work() const;
  void follow_trajectory(bool tuning);
  void slice_ellipse();

  BlockState& state_;
  Eigen::VectorXd momentum_;
};

}  // namespace gibbous
