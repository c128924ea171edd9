// Where warm-up found each cell's predictors: a mean and a spread, over which the surrogate is fitted.
// Fitting over the whole spread, not only at the mode, is what makes a Gaussian a good stand-in for a skewed
// likelihood (Opper and Archambeau 2009). All arrays run over the cells of one predictor after another.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "likelihoods/scratch.hpp"
#include "mcmc/warp.hpp"
#include "mixed/plan/cells.hpp"

namespace gibbous {

/// How the cells' predictors move with one hyperparameter, per unit of its warped distance from `centre`.
struct Trend {
  int hyper;
  Warp warp;
  double centre, lowest, highest;  ///< beyond the last two, nothing moves further
  Eigen::ArrayXd shift, stretch;   ///< of the mean, and relative of the sd

  void visit(Archive& archive) { archive(hyper, warp, centre, lowest, highest, shift, stretch); }
};

/// The first predictor is kept less a `level` that it moves with; see OwnParameters::level().
class PredictorSummary {
 public:
  /// Starts with each predictor at a point. `levels_off` is the likelihood's.
  PredictorSummary(Eigen::VectorXd point, int n_cells, unsigned levels_off);

  /// Back to a point, without spread or trends.
  void move_to(const Eigen::VectorXd& point, double level);
  /// Moves the means, and keeps the rest.
  void shift(const Eigen::VectorXd& change) { mean_ += change; }
  bool has_spread() const { return has_spread_; }

  /// Replaces any trend in the same hyperparameter.
  void follow(Trend trend);
  bool follows(int hyper) const { return std::ranges::count(trends_, hyper, &Trend::hyper) > 0; }
  /// The predictors' variance in the last window, on average over the cells.
  double mean_variance() const { return mean_variance_; }
  /// The mean squared distance of `eta` from the means, over the predictors with a bit in `which`.
  double mean_square_from(const Eigen::VectorXd& eta, double level, unsigned which) const;

  /// Sums over the draws of a window, of the predictors' deviations from the means.
  struct Window {
    explicit Window(Eigen::Index size = 0)
        : sum(Eigen::ArrayXd::Zero(size)), squares(sum), exponentials(sum) {}
    Eigen::ArrayXd sum, squares, exponentials;
    int n_draws = 0;
  };
  /// Adds a chunk of one draw.
  void add(Chunk chunk, const Eigen::VectorXd& eta, double level, Window& window) const;
  /// Takes the window's means and spreads, and drops the trends.
  void learn(const Window& window);

  void visit(Archive& archive) {
    archive.agree(mean_.size());
    archive(mean_, reach_, most_weight_, trends_, mean_variance_, has_spread_);
  }

 private:
  friend struct PredictorRanges;
  double steep_side(Eigen::Index i) const {
    return (levels_off_ >> i / n_cells_ & 1) != 0 && mean_[i] > 0 ? -1 : 1;
  }

  Eigen::VectorXd mean_, reach_, most_weight_;
  std::vector<Trend> trends_;
  double mean_variance_ = 0;
  bool has_spread_ = false;
  Eigen::Index n_cells_;
  unsigned levels_off_;
};

/// A chunk's part of the summary, moved along its trends to some hyperparameters. `reach` is sqrt(3) standard
/// deviations, and `most_weight` bounds the surrogate's.
struct PredictorRanges {
  PredictorRanges(const PredictorSummary& summary, Chunk chunk, const Eigen::VectorXd& free, double level);

  const double *mean[Batch::kMostInputs], *reach[Batch::kMostInputs], *most_weight[Batch::kMostInputs];

 private:
  Columns<> means_, reaches_, most_weights_;
};

}  // namespace gibbous
