// Where a chain starts: near the mode of the Laplace approximation, found from a random point.
#pragma once

#include <Eigen/Core>

#include "glmm/whitened_posterior.hpp"

namespace gibbous {

/// Takes a damped Newton step in the block's values, and centres the surrogate there. Returns the gain in
/// log posterior, or NaN if that cannot be computed.
double step_values_uphill(BlockState& state, WhitenedPosterior& posterior);

/// Moves each hyperparameter towards the top of a parabola through three points, `scale` apart, and sets
/// `scale` to the parabola's standard deviation. Returns the longest move, in those units.
double step_hypers_uphill(BlockState& state, WhitenedPosterior& posterior, Eigen::VectorXd& scale);

/// Leaves the mode for a random point that is overdispersed but not absurd.
void disperse(BlockState& state, WhitenedPosterior& posterior, const Eigen::VectorXd& scale);

}  // namespace gibbous
