// Carries a tuned kernel over to a new response or offset.
//
// A kernel that learned from the chain's own path would no longer leave the posterior invariant. So each
// change starts again from what warm-up froze, and uses only the new data: Newton's steps find how far the
// mode has moved, and the surrogate moves with it. If that is far, the hyperparameters' mode is found too,
// and their proposals start afresh from its curvature.
#pragma once

#include "mixed/chain.hpp"

namespace gibbous {

class FrozenTuning {
 public:
  /// Keeps the chain's tuning, with the mode under its present data.
  explicit FrozenTuning(MixedChain& chain);

  /// Tunes the chain for the data that its Response now holds. Its state stays.
  void carry_over(MixedChain& chain) const;

 private:
  Tuning tuning_;
  MixedState mode_;
  Eigen::VectorXd mode_eta_;
};

}  // namespace gibbous
