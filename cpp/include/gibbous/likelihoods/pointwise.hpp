// A likelihood's checks, densities, means and simulation over whole tables of rows and draws.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "gibbous/likelihoods/likelihood.hpp"
#include "gibbous/likelihoods/observations.hpp"

namespace gibbous {

/// The first rule that a row breaks, and every row that breaks it.
struct RowFault {
  Fault fault;
  std::vector<Eigen::Index> rows;
};

/// `offset` is the first predictor's, or empty. Throws std::invalid_argument if the columns do not suit the
/// likelihood or differ in length.
std::optional<RowFault> find_fault(const Likelihood& likelihood, const Observations& observations,
                                   const Eigen::VectorXd& offset);

enum class Pointwise {
  log_likelihood,  ///< times the row's weight; 0 where y is missing; a unit's is on its last row
  mean,
  simulation,
  at_most,  ///< P(Y <= y)
};

/// Each matrix is draws by rows, except `parameters`, which is draws by the natural-scale parameters. `out`
/// may be one of the predictors. Only a simulation uses `rng`.
void compute_pointwise(Pointwise what, const Likelihood& likelihood, const Observations& observations,
                       const std::vector<Eigen::Ref<const Eigen::MatrixXd>>& eta,
                       const Eigen::Ref<const Eigen::MatrixXd>& parameters, Rng& rng,
                       Eigen::Ref<Eigen::MatrixXd> out);

}  // namespace gibbous
