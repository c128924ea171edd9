// Where counts are all zero (or all successes), the likelihood is flat on one side and falls steeply on the
// other, and the predictor has a long tail on the flat side. A normal with the same variance would reach far
// up the steep side, and the weight there would pin the chain. So the spread and the weight are both bounded.
#include "mixed/warmup/predictor_summary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "gibbous/core/vector_math.hpp"
#include "mixed/settings.hpp"
#include "mixed/surrogate_kernels.hpp"

namespace gibbous {

PredictorSummary::PredictorSummary(Eigen::VectorXd point, int n_cells, unsigned levels_off)
    : mean_(std::move(point)),
      reach_(Eigen::VectorXd::Zero(mean_.size())),
      most_weight_(Eigen::VectorXd::Constant(mean_.size(), HUGE_VAL)),
      n_cells_(n_cells),
      levels_off_(levels_off) {}

void PredictorSummary::move_to(const Eigen::VectorXd& point, double level) {
  if (has_spread_) *this = PredictorSummary(point, static_cast<int>(n_cells_), levels_off_);
  mean_ = point;
  if (level != 0) mean_.head(n_cells_).array() -= level;
}

void PredictorSummary::follow(Trend trend) {
  const double span = trend.warp(trend.highest) - trend.warp(trend.lowest);

  for (Eigen::Index i = 0; i < mean_.size(); ++i) {
    const double furthest = span * (std::abs(trend.shift[i]) + std::abs(trend.stretch[i]) * reach_[i]);
    const double share = std::min(1., kSettings.trends.furthest / furthest);
    trend.shift[i] *= share;
    trend.stretch[i] *= share;
  }
  std::erase_if(trends_, [&](const Trend& old) { return old.hyper == trend.hyper; });
  trends_.push_back(std::move(trend));
}

double PredictorSummary::mean_square_from(const Eigen::VectorXd& eta, double level, unsigned which) const {
  const auto n = static_cast<double>(std::popcount(which) * n_cells_);
  double total = 0;
  for (Eigen::Index begin = 0; which != 0; begin += n_cells_, which >>= 1, level = 0) {
    if ((which & 1) != 0) total += ((eta - mean_).segment(begin, n_cells_).array() - level).square().sum();
  }
  return total / n;
}

void PredictorSummary::add(Chunk chunk, const Eigen::VectorXd& eta, double level, Window& window) const {
  constexpr double kLargestExponent = 600;
  for (Eigen::Index begin = chunk.begin; begin < mean_.size(); begin += n_cells_, level = 0) {
    const bool two_sided = (levels_off_ >> begin / n_cells_ & 1) != 0;
    Column steepness;
    for (Eigen::Index k = 0, i = begin; k < chunk.n; ++k, ++i) {
      const double deviation = eta[i] - level - mean_[i];
      window.sum[i] += deviation;
      window.squares[i] += deviation * deviation;
      steepness[k] = std::min(two_sided && mean_[i] > 0 ? -deviation : deviation, kLargestExponent);
    }
    exp_in_place(first(steepness, chunk.n));
    for (int k = 0; k < chunk.n; ++k) window.exponentials[begin + k] += steepness[k];
  }
}

void PredictorSummary::learn(const Window& window) {
  trends_.clear();
  mean_variance_ = 0;
  has_spread_ = true;
  const double n = window.n_draws;
  for (Eigen::Index i = 0; i < mean_.size(); ++i) {
    const double shift = window.sum[i] / n, variance = std::max(window.squares[i] / n - shift * shift, 0.);
    mean_variance_ += variance / static_cast<double>(mean_.size());
    reach_[i] = std::sqrt(3 * variance);
    most_weight_[i] = HUGE_VAL;
    if (variance > 1) {
      // No further than gives the rule the observed mean of exp(eta): (2 + cosh(reach)) / 3 times that at the
      // mean.
      const double log_excess = std::log(window.exponentials[i] / n) - steep_side(i) * shift;
      const double moderate = std::min(log_excess, 30.);  // beyond it the reach grows as log_excess does
      reach_[i] = std::min(
          reach_[i], std::acosh(std::max(3 * std::exp(moderate) - 2, 1.)) + std::max(log_excess - 30, 0.));
      // A Gaussian with more weight than 1 / variance is narrower than the posterior. The rest allows for
      // noise.
      most_weight_[i] = (1 + 1 / variance) / variance;
    }
    mean_[i] += shift;
  }
}

PredictorRanges::PredictorRanges(const PredictorSummary& summary, Chunk chunk, const Eigen::VectorXd& free,
                                 double level) {
  int k = 0;
  for (Eigen::Index begin = chunk.begin; begin < summary.mean_.size();
       begin += summary.n_cells_, ++k, level = 0) {
    mean[k] = &summary.mean_[begin], reach[k] = &summary.reach_[begin],
    most_weight[k] = &summary.most_weight_[begin];
    if (level != 0) {
      for (int i = 0; i < chunk.n; ++i) means_[k][i] = mean[k][i] + level;
      mean[k] = means_[k];
    }
    if (summary.trends_.empty()) continue;

    const SurrogateKernels& kernels = surrogate_kernels();
    double* scale = reaches_[k];
    std::fill_n(scale, chunk.n, 1.);
    for (const Trend& trend : summary.trends_) {
      const double distance =
          trend.warp(std::clamp(free[trend.hyper], trend.lowest, trend.highest)) - trend.warp(trend.centre);
      kernels.add_scaled(chunk.n, std::exchange(mean[k], means_[k]), distance, &trend.shift[begin],
                         means_[k]);
      kernels.add_scaled(chunk.n, scale, distance, &trend.stretch[begin], scale);
    }
    kernels.stretch(chunk.n, scale, reach[k], most_weight[k], reaches_[k], most_weights_[k]);
    reach[k] = reaches_[k], most_weight[k] = most_weights_[k];
  }
}

}  // namespace gibbous
