// All that a chain learns in warm-up. It is plain data, so it can be kept, and handed to another chain.
#pragma once

#include <Eigen/Core>
#include <array>
#include <vector>

#include "mcmc/grouped_metropolis.hpp"
#include "mixed/warmup/predictor_summary.hpp"

namespace gibbous {

struct BlockTuning {
  /// The surrogate move's proposals, for the terms and the likelihood together.
  GroupedMetropolis all_hypers;
  GroupedMetropolis term_hypers;  ///< the Polya-Gamma move's for the terms
  GroupedMetropolis own_hypers;   ///< and for the likelihood
  StepSize angle;                 ///< of one Hamiltonian step
  StepSize scaling;               ///< of the scaling move's log factor
  double polya_gamma_share;
  /// Values near the mode, about which the block's Gaussian is written where counts are so large that sums
  /// about zero would lose their digits, or where its factor is inexact; otherwise empty.
  Eigen::VectorXd origin = {};
  /// The mean length of a trajectory, in quarter turns: over 1 where the posterior is wider than the
  /// surrogate.
  double turns = 1;

  std::array<GroupedMetropolis*, 3> proposals() { return {&all_hypers, &term_hypers, &own_hypers}; }
  void visit(Archive& archive) {
    archive(all_hypers, term_hypers, own_hypers, angle, scaling, polya_gamma_share, origin, turns);
  }
};

struct Tuning {
  PredictorSummary predictors;
  std::vector<BlockTuning> blocks;
  /// Each cell's log likelihood near the mode, which is taken off before cells are added up; empty unless
  /// counts are that large.
  Eigen::VectorXd baseline;
  /// Typical hyperparameters, if what the predictors' spread adds to the surrogate hardly changes with the
  /// likelihood's own. That is then measured only there. Otherwise empty.
  Eigen::VectorXd steady_spread_at = {};
  int sweeps_per_step = 1;

  void visit(Archive& archive) { archive(predictors, blocks, baseline, steady_spread_at, sweeps_per_step); }
};

}  // namespace gibbous
