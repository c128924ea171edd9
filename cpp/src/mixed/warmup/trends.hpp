// Where the data say little about each cell, as with one or two 0/1 rows to an effect, its predictor moves
// far with the hyperparameters. A surrogate that stayed behind would hold them back, so it follows.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "mixed/moves/whitened_posterior.hpp"

namespace gibbous {

/// Sets the chain's trends for the block's hyperparameters, about the mean of the columns of `history`.
void measure_trends(BlockState& state, WhitenedPosterior& posterior,
                    const Eigen::Ref<const Eigen::MatrixXd>& history, const std::vector<Warp>& warps);

}  // namespace gibbous
