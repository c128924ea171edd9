// Where counts are all zero (or all successes), the likelihood is a wall, and the predictor has a long tail
// away from it. A normal with the same variance would reach far into the wall, and the weight there would pin
// the chain.
#include "glmm/predictor_summary.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {
namespace {

constexpr double kLargestExponent = 600;

}  // namespace

PredictorSummary::PredictorSummary(Eigen::VectorXd point, bool bounded_above)
    : mean_(std::move(point)),
      reach_(Eigen::VectorXd::Zero(mean_.size())),
      most_weight_(Eigen::VectorXd::Constant(mean_.size(), HUGE_VAL)),
      bounded_above_(bounded_above) {}

void PredictorSummary::clear_window() {
  sum_ = squares_ = exponentials_ = Eigen::ArrayXd::Zero(mean_.size());
}

void PredictorSummary::add(Chunk chunk, const Eigen::VectorXd& eta) {
  Eigen::Array<double, Eigen::Dynamic, 1, 0, Cells::kChunk> towards_wall(chunk.n);
  for (int k = 0, i = chunk.begin; k < chunk.n; ++k, ++i) {
    const double deviation = eta[i] - mean_[i];
    sum_[i] += deviation;
    squares_[i] += deviation * deviation;
    towards_wall[k] = std::min(bounded_above_ && mean_[i] > 0 ? -deviation : deviation, kLargestExponent);
  }
  exponentials_.segment(chunk.begin, chunk.n) += towards_wall.exp();
}

void PredictorSummary::close_window(int n_draws) {
  for (Eigen::Index i = 0; i < mean_.size(); ++i) {
    const double shift = sum_[i] / n_draws, variance = std::max(squares_[i] / n_draws - shift * shift, 0.);
    reach_[i] = std::sqrt(3 * variance);
    most_weight_[i] = HUGE_VAL;
    if (variance > 1) {
      // No further than gives the rule the observed mean of exp(eta): (2 + cosh(reach)) / 3 times that at the
      // mean.
      const double excess =
          exponentials_[i] / n_draws * std::exp(bounded_above_ && mean_[i] > 0 ? shift : -shift);
      reach_[i] = std::fmin(reach_[i], std::acosh(std::max(3 * excess - 2, 1.)));
      // A Gaussian with more weight than 1 / variance is narrower than the posterior. The rest allows for
      // noise.
      most_weight_[i] = (1 + 1 / variance) / variance;
    }
    mean_[i] += shift;
  }
  clear_window();
}

}  // namespace gibbous
