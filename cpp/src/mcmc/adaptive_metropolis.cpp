#include "mcmc/adaptive_metropolis.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {

namespace {

struct Jumps {
  int most_components = 4;
  int points = 40, points_per_coordinate = 15;  ///< that each component needs
  double mirror_within = 1.5;  ///< standard deviations of its image, for a point to be mirrored in a bound
  double tail_stretch = 3;
  /// The tails' share of the mass grows with the largest standard deviation on the real line.
  double least_tails = 0.03, tails_per_sd = 0.3, most_tails = 0.15;
  int edge_one_in = 50;                         ///< warm-up draws, that lie beyond the edge
  double beyond_edge = 0.3;                     ///< the chance of a jump there, against that in the bulk
  double least_share = 0.2, most_share = 0.96;  ///< of all proposals
  double forgetting = 0.03;                     ///< the weight of one jump in their rate of acceptance
  int most_redraws = 20;
} constexpr kJumps;

struct Walk {
  /// The best rates of acceptance in one dimension and in a few (Gelman, Roberts and Gilks 1996).
  double acceptance_alone = 0.44, acceptance = 0.3;
  /// Some steps are short, to get out of narrow corners that warm-up never saw.
  double short_share = 0.25, short_step = 0.3;
  double former_points = 5;  ///< the weight of the former covariance in a new one
  double shrinkage = 0.15;   ///< of the correlations
} constexpr kWalk;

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
      if (std::abs(image - points(j, i)) > kJumps.mirror_within * scale[j]) continue;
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
  return less_correlated((centred.lazyProduct(centred.transpose()) + kWalk.former_points * former) /
                             (static_cast<double>(points.cols()) + kWalk.former_points),
                         1e-6);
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
      walk_step_(2 / std::sqrt(std::max(1, dimension())),
                 dimension() == 1 ? kWalk.acceptance_alone : kWalk.acceptance, 100),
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
  jumps_.add_tails(
      walk_shape_, kJumps.tail_stretch * warped_scale,
      std::min(kJumps.most_tails,
               kJumps.least_tails + kJumps.tails_per_sd * std::sqrt(covariance_.diagonal().maxCoeff())));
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
  const Eigen::MatrixXd shape = less_correlated(blended_covariance(points, former), kWalk.shrinkage);
  const Eigen::VectorXd warped_scale = shape.diagonal().cwiseSqrt();
  covariance_ = blended_covariance(unwarped, covariance_);
  walk_shape_ = StudentMixture(points, shape, 1);
  walk_step_.restart();
  known_.setConstant(std::nan(""));

  const int n_components =
      std::clamp(static_cast<int>(n / (kJumps.points + kJumps.points_per_coordinate * dimension())), 1,
                 kJumps.most_components);
  jumps_ = StudentMixture(with_mirror_images(points, warps_, warped_scale), shape, n_components);
  widen_jumps(warped_scale);
  std::vector<double> densities;
  for (Eigen::Index i = 0; i < points.cols(); ++i) densities.push_back(jumps_.density(own_ = points.col(i)));
  const auto edge = densities.begin() + points.cols() / kJumps.edge_one_in;
  std::ranges::nth_element(densities, edge);
  edge_density_ = *edge / 2;
}

/// Beyond the edge of the warm-up draws the fit may be far too thin, and jumps from there would seldom pass.
double AdaptiveMetropolis::jump_probability(double density) const {
  return jump_share_ *
         (kJumps.beyond_edge + (1 - kJumps.beyond_edge) * density / (density + edge_density_ + 1e-300));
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
  shortened_ = !jumped_ && rng.uniform() < kWalk.short_share;
  if (!jumped_) walk_shape_.perturb(rng, walk_step_.value() * (shortened_ ? kWalk.short_step : 1), own_);
  // Redrawing scales the jumps' density by a constant, which cancels.
  for (int draws = 0; jumped_ && draws < kJumps.most_redraws && (draws == 0 || !reachable()); ++draws)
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
  jump_acceptance_ += kJumps.forgetting * (acceptance - jump_acceptance_);
  // A tuned walk is worth about as much as jumps that pass 0.3 / dimension of the time.
  jump_share_ = std::clamp(jump_acceptance_ * (1 + dimension()) - 0.1, kJumps.least_share, kJumps.most_share);
}

}  // namespace gibbous
