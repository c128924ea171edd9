#pragma once

#include <Eigen/Core>
#include <map>

#include "likelihoods/likelihood_kernels.hpp"
#include "mcmc/warp.hpp"
#include "mixed/plan/cells.hpp"

namespace gibbous {

/// How the cells' predictors move with one hyperparameter, per unit of its warped distance from `centre`.
struct Trend {
  int hyper;
  Warp warp;
  double centre, lowest, highest;  ///< beyond the last two, nothing moves further
  Eigen::ArrayXd shift, stretch;   ///< of the mean, and relative of the sd
};

/// Where warm-up found each cell's predictor. The surrogate is fitted there.
class PredictorSummary {
 public:
  /// Starts with each predictor at a point. `bounded_above` is true for the binomial family.
  PredictorSummary(Eigen::VectorXd point, bool bounded_above);

  void move_to(const Eigen::VectorXd& point) { mean_ = point; }
  PredictorRange range(Chunk chunk) const {
    return {mean_.data() + chunk.begin, reach_.data() + chunk.begin, most_weight_.data() + chunk.begin};
  }

  /// The same, moved along its trends to these hyperparameters. `room` holds three chunks.
  PredictorRange range(Chunk chunk, const Eigen::VectorXd& free, double* room) const;

  /// Replaces any trend in the same hyperparameter.
  void follow(Trend trend);
  bool follows(int hyper) const { return trends_.contains(hyper); }
  /// The predictors' variance in the last window, on average over the cells.
  double mean_variance() const { return mean_variance_; }

  /// Adds a chunk of one draw to the open window.
  void add(Chunk chunk, const Eigen::VectorXd& eta);
  /// Summarises the window's `n_draws` draws, drops the trends, and opens a new one.
  void close_window(int n_draws);
  void clear_window();

 private:
  Eigen::VectorXd mean_, reach_, most_weight_;
  std::map<int, Trend> trends_;
  double mean_variance_ = 0;
  bool bounded_above_;
  Eigen::ArrayXd sum_, squares_, exponentials_;  // of deviations from the mean
};

}  // namespace gibbous
