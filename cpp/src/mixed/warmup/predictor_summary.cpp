// Where counts are all zero (or all successes), the likelihood is a wall, and the predictor has a long tail
// away from it. A normal with the same variance would reach far into the wall, and the weight there would pin
// the chain.
#include "mixed/warmup/predictor_summary.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {
namespace {

constexpr double kLargestExponent = 600;
constexpr double kFurthestFollowed =
    3;  // over a trend's span; a longer straight line would run into the wall

}  // namespace

PredictorSummary::PredictorSummary(Eigen::VectorXd point, bool bounded_above)
    : mean_(std::move(point)),
      reach_(Eigen::VectorXd::Zero(mean_.size())),
      most_weight_(Eigen::VectorXd::Constant(mean_.size(), HUGE_VAL)),
      bounded_above_(bounded_above) {}

void PredictorSummary::follow(Trend trend) {
  const double span = trend.warp(trend.highest) - trend.warp(trend.lowest);

  for (Eigen::Index i = 0; i < mean_.size(); ++i) {
    const double furthest = span * (std::abs(trend.shift[i]) + std::abs(trend.stretch[i]) * reach_[i]);
    const double share = std::min(1., kFurthestFollowed / furthest);
    trend.shift[i] *= share;
    trend.stretch[i] *= share;
  }
  trends_.insert_or_assign(trend.hyper, std::move(trend));
}

PredictorRange PredictorSummary::range(Chunk chunk, const Eigen::VectorXd& free, double* room) const {
  if (trends_.empty()) return range(chunk);

  Eigen::Map<Eigen::ArrayXd> mean(room, chunk.n), scale(room + chunk.n, chunk.n),
      most_weight(room + 2 * chunk.n, chunk.n);
  mean = mean_.segment(chunk.begin, chunk.n);
  scale.setOnes();
  for (const auto& [hyper, trend] : trends_) {
    const double distance =
        trend.warp(std::clamp(free[hyper], trend.lowest, trend.highest)) - trend.warp(trend.centre);
    mean += distance * trend.shift.segment(chunk.begin, chunk.n);
    scale += distance * trend.stretch.segment(chunk.begin, chunk.n);
  }
  scale = scale.max(0.2);
  most_weight = most_weight_.segment(chunk.begin, chunk.n).array() / scale.square();
  scale *= reach_.segment(chunk.begin, chunk.n).array();
  return {mean.data(), scale.data(), most_weight.data()};
}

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
  trends_.clear();
  mean_variance_ = 0;
  for (Eigen::Index i = 0; i < mean_.size(); ++i) {
    const double shift = sum_[i] / n_draws, variance = std::max(squares_[i] / n_draws - shift * shift, 0.);
    mean_variance_ += variance / static_cast<double>(mean_.size());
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
