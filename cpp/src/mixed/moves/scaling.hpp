// Multiplies a block's values and its scales by one factor (Liu and Sabatti 2000). Where 0/1 outcomes are
// nearly separated, the likelihood hardly changes that way and the scales reach far into their priors' tails,
// which the other moves cross only in small steps. It leaves alone any predictor that has no scale in the
// block, or in which the likelihood does not level off.
//
// Even where that is only a tail of the posterior, a chain can stay there for long. So the move is made with
// a chance that grows with the predictors' distance from their means, and its target is the posterior times
// that chance, which is the state's law given that the move is made.
#pragma once

#include "mcmc/adaptive_metropolis.hpp"
#include "mixed/block_state.hpp"

namespace gibbous {

class ScalingMove {
 public:
  explicit ScalingMove(BlockState& state);

  /// Whether warm-up has found the predictors variable enough, and its steps long enough, for it to help.
  bool is_needed() const;
  /// Returns whether the move was made.
  bool sweep(bool tuning);

 private:
  double chance() const;

  BlockState& state_;
  Eigen::VectorXd is_scale_;  // 1 or 0, for each of the chain's hyperparameters
  Eigen::ArrayXd is_scaled_;  // 1 at the values that it multiplies
  unsigned predictors_ = 0;   // a bit for each that it multiplies
  double dimension_ = 0;      // that the constraints leave the values
  Eigen::VectorXd x_, eta_;   // scratch
};

}  // namespace gibbous
