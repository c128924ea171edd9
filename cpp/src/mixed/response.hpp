#pragma once

#include <Eigen/Core>

#include "gibbous/mixed/model.hpp"
#include "likelihoods/row_columns.hpp"
#include "mixed/plan/plan.hpp"

namespace gibbous {

/// The likelihood, and what it observes in each cell. A response in units of its own is divided by
/// Plan::unit.
class Response {
 public:
  Response(const MixedModel& model, const Plan& plan);

  /// With the cells' weights applied.
  const Likelihood& likelihood() const { return *likelihood_; }
  Batch batch(Chunk chunk, const double* const* eta, const double* const* parameters) const {
    return cells_.batch(chunk.begin, chunk.n, eta, parameters);
  }

  /// Each cell's offsets, with the terms' prior means, predictor after predictor.
  const Eigen::VectorXd& offset() const { return offset_; }
  /// Predictors near each cell's data, from which to look for the mode.
  Eigen::VectorXd guess() const;
  /// The part of the log likelihood that depends on the likelihood's parameters, but on no predictor.
  double log_normaliser(const double* const* parameters) const;

  int n_distinct() const { return static_cast<int>(distinct_.y.size()); }
  /// Cells of at most one trial, whose Polya-Gamma weights are the quickest to draw.
  Eigen::Index n_single_trials() const { return n_single_trials_; }
  /// The trials of a family that has them, and otherwise the rows.
  double n_outcomes() const { return n_outcomes_; }

 private:
  const Plan* plan_;
  Family weighted_, likelihood_;
  RowColumns cells_;
  RowColumns distinct_;  // the observations that differ, each weighted by how often it occurs
  Eigen::VectorXd offset_;
  Eigen::Index n_single_trials_ = 0;
  double n_outcomes_ = 0;
};

}  // namespace gibbous
