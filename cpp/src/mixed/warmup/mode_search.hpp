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
  /// The whole search, from random hyperparameters, which also shapes the proposals. It looks along each
  /// hyperparameter for another mode, and returns whether two matter. Then every fourth `chain`, from the
  /// second, takes the lighter one, so that the convergence check sees them disagree.
  bool find_mode(int chain);
  /// Moves to a random point that is overdispersed but not absurd: in the hyperparameters, and if the chain
  /// is `at_mode` in the values too.
  void disperse(bool at_mode);
  /// Gives every proposal the mode's place and shape.
  void shape_proposals();

 private:
  Eigen::MatrixXd& axes_of(const BlockSampler& block);
  bool try_other_modes(bool prefer_lighter);

  MixedChain& chain_;
  /// For each block, conjugate directions of its hyperparameters, each a standard deviation long.
  std::vector<Eigen::MatrixXd> axes_;
};

/// Finds a mode, and leaves it for a dispersed start.
void find_start(MixedChain& chain, int number = 0);

}  // namespace gibbous
