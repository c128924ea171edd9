// Where a chain starts: near the highest mode of the Laplace approximation (Tierney and Kadane 1986).
// Newton's steps find each block's values, and a quadratic through a few probes moves its hyperparameters.
// The curvature of that quadratic shapes the first proposals.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "mixed/chain.hpp"

namespace gibbous {

class ModeSearch {
 public:
  explicit ModeSearch(MixedChain& chain);

  /// Moves the values to their mode at the chain's hyperparameters, and centres the surrogate there. Returns
  /// the gain in log posterior.
  double climb_values();
  /// Moves the hyperparameters too.
  void climb();
  /// Looks along each scale for another mode. It moves there with the probability of that mode's share of the
  /// mass, so that chains disagree only where both modes matter.
  void try_other_modes();
  /// Leaves the mode for a random point that is overdispersed but not absurd.
  void disperse();
  /// Makes every proposal a random walk in the mode's shape.
  void shape_proposals();

 private:
  Eigen::MatrixXd& axes_of(const BlockSampler& block);

  MixedChain& chain_;
  /// For each block, conjugate directions of its hyperparameters, each a standard deviation long.
  std::vector<Eigen::MatrixXd> axes_;
};

/// The whole search, from random hyperparameters.
void find_start(MixedChain& chain);

}  // namespace gibbous
