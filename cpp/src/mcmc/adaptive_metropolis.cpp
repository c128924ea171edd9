#include "mcmc/adaptive_metropolis.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {

namespace {

constexpr int kMostComponents = 4;
constexpr int kMostRedraws = 20;
// Some of the walk's steps are short, to get out of narrow corners that warm-up never saw.
constexpr double kShortShare = 0.25, kShortStep = 0.3;

/// A density that ends abruptly at a bound would be fitted at half its height there, unless the points go on
/// beyond it.
Eigen::MatrixXd with_mirror_images(const Eigen::MatrixXd& points, const std::vector<Warp>& warps,
                                   const Eigen::VectorXd& scale) {
  Eigen::MatrixXd all(points.rows(), points.cols() * (1 + points.rows()));
  Eigen::Index n = 0;
  for (Eigen::Index i = 0; i < points.cols(); ++i) {
    all.col(n++) = points.col(i);
    for (Eigen::Index j = 0; j < points.rows(); ++j) {
      const double image = warps[j].mirror(points(j, i));
      if (std::abs(image - points(j, i)) > 1.5 * scale[j]) continue;
      all.col(n) = points.col(i);
      all(j, n++) = image;
    }
  }
  return all.leftCols(n);
}

/// Shrinks the correlations by `share`, so that no direction can collapse.
Eigen::MatrixXd less_correlated(const Eigen::MatrixXd& covariance, double share) {
  Eigen::MatrixXd result = (1 - share) * covariance;
  result.diagonal() = covariance.diagonal().cwiseMax(1e-24);
  return result;
}

/// The points' covariance. A direction in which they have hardly moved keeps some of its former spread.
Eigen::MatrixXd blended_covariance(const Eigen::MatrixXd& points, const Eigen::MatrixXd& former) {
  const Eigen::MatrixXd centred = points.colwise() - points.rowwise().mean();
  return less_correlated(
      (centred.lazyProduct(centred.transpose()) + 5 * former) / static_cast<double>(points.cols() + 5), 1e-6);
}

}  // namespace

void StepSize::learn(double acceptance) {
  value_ = std::clamp(value_ * std::exp((acceptance - target_) / std::sqrt(++n_seen_)), 1e-8, largest_);
}

double acceptance_probability(double log_ratio) {
  return log_ratio >= 0 ? 1 : log_ratio < 0 ? std::exp(log_ratio) : 0;
}

AdaptiveMetropolis::AdaptiveMetropolis(std::vector<int> coordinates)
    : coordinates_(std::move(coordinates)),
      warps_(coordinates_.size()),
      covariance_(Eigen::MatrixXd::Identity(dimension(), dimension())),
      own_(Eigen::VectorXd::Zero(dimension())),
      walk_shape_(own_, covariance_),
      jumps_(walk_shape_),
      walk_step_(2 / std::sqrt(std::max(1, dimension())), dimension() == 1 ? 0.44 : 0.3, 100),
      known_(Eigen::VectorXd::Constant(dimension(), std::nan(""))) {}

/// Returns the covariance on the new scales.
Eigen::MatrixXd AdaptiveMetropolis::bend_warps(const Eigen::VectorXd& typical,
                                               const std::vector<Warp>& warps) {
  Eigen::VectorXd slopes(dimension());
  for (int j = 0; j < dimension(); ++j) {
    warps_[j] = warps[coordinates_[j]].around(typical[j]);
    slopes[j] = warps_[j].slope(typical[j]);
  }
  return slopes.asDiagonal() * covariance_ * slopes.asDiagonal();
}

/// Only a wide posterior reaches the tails that the prior shapes.
void AdaptiveMetropolis::widen_jumps(const Eigen::VectorXd& warped_scale) {
  jumps_.add_tails(walk_shape_, 3 * warped_scale,
                   std::min(0.15, 0.03 + 0.3 * std::sqrt(covariance_.diagonal().maxCoeff())));
  jump_share_ = std::max(jump_share_, 0.5);
}

void AdaptiveMetropolis::start(const Eigen::VectorXd& mode, const Eigen::MatrixXd& covariance,
                               const std::vector<Warp>& warps) {
  *this = AdaptiveMetropolis(std::move(coordinates_));
  covariance_ = less_correlated(covariance(coordinates_, coordinates_), 0.01);
  const Eigen::MatrixXd shape = less_correlated(bend_warps(mode(coordinates_), warps), 0);
  for (int j = 0; j < dimension(); ++j) own_[j] = warps_[j](mode[coordinates_[j]]);
  jumps_ = walk_shape_ = StudentMixture(own_, shape);
  widen_jumps(shape.diagonal().cwiseSqrt());
}

void AdaptiveMetropolis::fit(const Eigen::Ref<const Eigen::MatrixXd>& history,
                             const std::vector<Warp>& warps) {
  const auto n = static_cast<double>(history.cols());
  const Eigen::MatrixXd unwarped = history(coordinates_, Eigen::indexing::all),
                        former = bend_warps(unwarped.rowwise().mean(), warps);
  Eigen::MatrixXd points(dimension(), history.cols());
  for (int j = 0; j < dimension(); ++j) points.row(j) = unwarped.row(j).unaryExpr(warps_[j]);
  const Eigen::MatrixXd shape = less_correlated(blended_covariance(points, former), 0.15);
  const Eigen::VectorXd warped_scale = shape.diagonal().cwiseSqrt();
  covariance_ = blended_covariance(unwarped, covariance_);
  walk_shape_ = StudentMixture(points, shape, 1);
  walk_step_.restart();
  known_.setConstant(std::nan(""));

  const int n_components = std::clamp(static_cast<int>(n / (40 + 15 * dimension())), 1, kMostComponents);
  jumps_ = StudentMixture(with_mirror_images(points, warps_, warped_scale), shape, n_components);
  widen_jumps(warped_scale);
  std::vector<double> densities;
  for (Eigen::Index i = 0; i < points.cols(); ++i) densities.push_back(jumps_.density(own_ = points.col(i)));
  const auto edge = densities.begin() + points.cols() / 50;
  std::ranges::nth_element(densities, edge);
  edge_density_ = *edge / 2;
}

/// Beyond the edge of the warm-up draws the fit may be far too thin, and jumps from there would seldom pass.
double AdaptiveMetropolis::jump_probability(double density) const {
  return jump_share_ * (0.3 + 0.7 * density / (density + edge_density_ + 1e-300));
}

void AdaptiveMetropolis::remember(const Eigen::VectorXd& point, double density) {
  for (int j = 0; j < dimension(); ++j) known_[j] = point[coordinates_[j]];
  known_density_ = density;
}

bool AdaptiveMetropolis::reachable() const {
  for (int j = 0; j < dimension(); ++j) {
    if (!warps_[j].reaches(own_[j])) return false;
  }
  return true;
}

/// Returns the log of the proposal's density back over its density forth; NaN if there is no candidate.
double AdaptiveMetropolis::propose(const Eigen::VectorXd& point, Rng& rng) {
  for (int j = 0; j < dimension(); ++j) own_[j] = warps_[j](point[coordinates_[j]]);
  if (!std::ranges::equal(known_, coordinates_, {}, {}, [&](int k) { return point[k]; }))
    remember(point, jumps_.density(own_));
  const double here = known_density_;
  jumped_ = rng.uniform() < jump_probability(here);
  shortened_ = !jumped_ && rng.uniform() < kShortShare;
  if (!jumped_) walk_shape_.perturb(rng, walk_step_.value() * (shortened_ ? kShortStep : 1), own_);
  // Redrawing scales the jumps' density by a constant, which cancels.
  for (int draws = 0; jumped_ && draws < kMostRedraws && (draws == 0 || !reachable()); ++draws)
    jumps_.draw(rng, own_);
  if (!reachable()) return std::nan("");

  const double there = candidate_density_ = jumps_.density(own_);
  double ratio = jumped_ ? here / there * jump_probability(there) / jump_probability(here)
                         : (1 - jump_probability(there)) / (1 - jump_probability(here));
  candidate_ = point;
  for (int j = 0; j < dimension(); ++j) {
    const int k = coordinates_[j];
    candidate_[k] = warps_[j].inverse(own_[j]);
    ratio *= warps_[j].slope(point[k]) / warps_[j].slope(candidate_[k]);
  }
  return std::log(ratio);
}

void AdaptiveMetropolis::learn(double acceptance) {
  if (shortened_) return;
  if (!jumped_) return walk_step_.learn(acceptance);
  jump_acceptance_ += 0.03 * (acceptance - jump_acceptance_);
  // A tuned walk is worth about as much as jumps that pass 0.3 / dimension of the time.
  jump_share_ = std::clamp(jump_acceptance_ * (1 + dimension()) - 0.1, 0.2, 0.96);
}

}  // namespace gibbous
