// Where a chain starts: near the mode of the Laplace approximation, found from a random point.
#pragma once

#include <Eigen/Core>

#include "mixed/moves/whitened_posterior.hpp"

namespace gibbous {

/// Takes a damped Newton step in the block's values, and centres the surrogate there. Returns the gain in
/// log posterior, or NaN if that cannot be computed.
double step_values_uphill(BlockState& state, WhitenedPosterior& posterior);

/// Fits a quadratic through points along the columns of `axes`, turns those into its conjugate directions,
/// each a standard deviation long, and moves the hyperparameters towards its top. Returns the longest move,
/// in those units.
double step_hypers_uphill(BlockState& state, WhitenedPosterior& posterior, Eigen::MatrixXd& axes);

/// Leaves the mode for a random point that is overdispersed but not absurd.
void disperse(BlockState& state, WhitenedPosterior& posterior, const Eigen::MatrixXd& axes);

}  // namespace gibbous
