// The default priors of scales, and the sizes that the default priors of coefficients are made from. Python's
// defaults call these. bench/default_priors.py is the study that they were chosen on.
#pragma once

#include <Eigen/Core>

#include "gibbous/core/prior.hpp"

namespace gibbous {

/// Prior standard deviations, in units of the linear predictor.
struct DefaultSd {
  static constexpr double kLevel = 10;    ///< of the predictor at the covariates' centres
  static constexpr double kEffect = 2.5;  ///< of one level of a factor, about the other levels
  static constexpr double kSlope = 5;     ///< of the change over one column_spread() of a covariate
};

/// The scale of the half-normal prior on the sd of `n_levels` effects: n_levels / 6, from 0.5 to 2.5. Few
/// effects cannot rule out a huge sd, which would make a new effect's exponential absurd, so the prior must.
double default_scale(double n_levels);
inline Prior default_scale_prior(double n_levels) { return Prior::half_normal(default_scale(n_levels)); }

/// The same for a partition, whose clusters may be few, however many the units. Beside one cluster, a new
/// one's expected count is E exp(sigma^2) times as large, which is finite only below 0.71.
constexpr double kClusterScale = 0.6;

struct ColumnSpread {
  double width;  ///< positive
  bool skewed;   ///< whether the distinct values' sd is over 2.25 times their median absolute deviation
  double crowd;  ///< if so, where they lie closest together
};

/// A typical step in a covariate. It is the sd of the distinct values, so that a rare value counts as much as
/// a common one; for two values their distance, and for one its size. A skewed column may show a steep
/// slope among its closest values, so its step is 2 MAD^2 / sd: about as far below the MAD as the sd is
/// above.
ColumnSpread column_spread(Eigen::VectorXd column);

}  // namespace gibbous
