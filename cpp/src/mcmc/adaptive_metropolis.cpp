#include "mcmc/adaptive_metropolis.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {

void StepSize::learn(double acceptance) {
  value_ = std::clamp(value_ * std::exp((acceptance - target_) / std::sqrt(++n_seen_)), 1e-8, largest_);
}

double acceptance_probability(double log_ratio) {
  return log_ratio >= 0 ? 1 : log_ratio < 0 ? std::exp(log_ratio) : 0;
}

AdaptiveMetropolis::AdaptiveMetropolis(std::vector<int> coordinates)
    : coordinates_(std::move(coordinates)),
      scale_(Eigen::VectorXd::Ones(dimension())),
      own_(scale_),
      walk_shape_(own_, scale_),
      jumps_(walk_shape_),
      walk_step_(2 / std::sqrt(std::max(1, dimension())), dimension() == 1 ? 0.44 : 0.3, 100) {}

void AdaptiveMetropolis::start(const Eigen::VectorXd& scale) {
  scale_ = scale(coordinates_);
  walk_shape_ = StudentMixture(own_, scale_);
}

void AdaptiveMetropolis::fit(const Eigen::Ref<const Eigen::MatrixXd>& history, bool jump) {
  if (dimension() == 0) return;
  const Eigen::MatrixXd points = history(coordinates_, Eigen::all);
  // A coordinate that has hardly moved keeps some of its former scale.
  const auto n = static_cast<double>(points.cols());
  const Eigen::VectorXd mean = points.rowwise().mean();
  scale_ = (((points.colwise() - mean).rowwise().squaredNorm() + 5 * scale_.cwiseAbs2()) / (n + 5))
               .cwiseSqrt()
               .cwiseMax(1e-8);
  walk_shape_ = StudentMixture(points, scale_, 1);
  walk_step_.restart();
  if (!jump) return;
  const int n_components = std::clamp(static_cast<int>(n / (40 + 15 * dimension())), 1, 3);
  jumps_ = n_components == 1 ? walk_shape_ : StudentMixture(points, scale_, n_components);
  // Tails that the prior shapes are about one unit long, and only a loose posterior reaches them.
  jumps_.add_tails(walk_shape_, (4 * scale_).cwiseMin(1.5 * scale_.cwiseMax(1)),
                   std::min(0.25, 0.05 + 0.4 * scale_.maxCoeff()));
  jump_share_ = std::max(jump_share_, 0.5);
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

/// Returns the log of the proposal's density back over its density forth.
double AdaptiveMetropolis::propose(const Eigen::VectorXd& point, Rng& rng) {
  for (int j = 0; j < dimension(); ++j) own_[j] = point[coordinates_[j]];
  const double here = jumps_.density(own_);
  jumped_ = rng.uniform() < jump_probability(here);
  if (jumped_) {
    jumps_.draw(rng, own_);
  } else {
    walk_shape_.perturb(rng, walk_step_.value(), own_);
  }
  const double there = jumps_.density(own_);
  const double correction = std::log(jumped_ ? here / there * jump_probability(there) / jump_probability(here)
                                             : (1 - jump_probability(there)) / (1 - jump_probability(here)));
  candidate_ = point;
  for (int j = 0; j < dimension(); ++j) candidate_[coordinates_[j]] = own_[j];
  return correction;
}

void AdaptiveMetropolis::learn(double acceptance) {
  if (!jumped_) return walk_step_.learn(acceptance);
  jump_acceptance_ += 0.03 * (acceptance - jump_acceptance_);
  // A tuned walk is worth about as much as jumps that pass 0.3 / dimension of the time.
  jump_share_ = std::clamp(jump_acceptance_ * (1 + dimension()) - 0.1, 0.2, 0.96);
}

}  // namespace gibbous
