#pragma once

#include <Eigen/Core>

#include "glmm/cells.hpp"
#include "glmm/likelihood_kernels.hpp"

namespace gibbous {

/// Where warm-up found each cell's predictor. The surrogate is fitted there.
class PredictorSummary {
 public:
  /// Starts with each predictor at a point. `bounded_above` is true for the binomial family.
  PredictorSummary(Eigen::VectorXd point, bool bounded_above);

  void move_to(const Eigen::VectorXd& point) { mean_ = point; }
  PredictorRange range(Chunk chunk) const {
    return {mean_.data() + chunk.begin, reach_.data() + chunk.begin, most_weight_.data() + chunk.begin};
  }

  /// Adds a chunk of one draw to the open window.
  void add(Chunk chunk, const Eigen::VectorXd& eta);
  /// Summarises the window's `n_draws` draws, and opens a new one.
  void close_window(int n_draws);
  void clear_window();

 private:
  Eigen::VectorXd mean_, reach_, most_weight_;
  bool bounded_above_;
  Eigen::ArrayXd sum_, squares_, exponentials_;  // of deviations from the mean
};

}  // namespace gibbous
