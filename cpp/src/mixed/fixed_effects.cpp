#include "gibbous/mixed/fixed_effects.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "fields/parts.hpp"

namespace gibbous {
namespace {

constexpr double kSlopeSd = 2.5, kLevelSd = 10;

// Weights w with X w = 1: on the first constant column, or else the first full run of dummies, or else zeros.
Eigen::VectorXd find_level(const Eigen::MatrixXd& X, const Eigen::VectorXd& spreads) {
  Eigen::VectorXd level = Eigen::VectorXd::Zero(X.cols());
  for (Eigen::Index j = 0; j < X.cols(); ++j) {
    if (spreads[j] == 0 && X(0, j) != 0) {
      level[j] = 1 / X(0, j);
      return level;
    }
  }
  for (Eigen::Index first = 0; first < X.cols(); ++first) {
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(X.rows());
    for (Eigen::Index last = first; last < X.cols(); ++last) {
      const auto column = X.col(last).array();
      sum += column;
      if (!(column == 0 || (column == 1 && sum == 1)).all()) break;
      if ((sum == 1).all()) {
        level.segment(first, last - first + 1).setOnes();
        return level;
      }
    }
  }
  return level;
}

}  // namespace

FixedEffects::FixedEffects(std::string name, Eigen::MatrixXd X,
                           const std::vector<std::optional<Normal>>& priors)
    : Term(std::move(name)) {
  const Eigen::Index width = X.cols();
  require(X.rows() > 0 && width > 0, this->name(), " needs at least one row and one column");
  require(priors.empty() || std::ssize(priors) == width, this->name(), " has ", width, " columns but ",
          priors.size(), " priors");
  check_finite(this->name(), X);
  const auto given = [&](Eigen::Index j) { return priors.empty() ? std::nullopt : priors[j]; };

  Eigen::VectorXd spreads(width);
  for (Eigen::Index j = 0; j < width; ++j) spreads[j] = spread(X.col(j));
  const Eigen::VectorXd level = find_level(X, spreads);
  level_ = level;
  for (Eigen::Index j = 0; j < width; ++j) {
    if (given(j) && level[j] != 0) level_.setZero();  // a given prior is on the coefficient as reported
  }
  mean_ = centre_ = Eigen::VectorXd::Zero(width);
  scale_.setOnes(width);
  sd_.setConstant(width, kLevelSd);
  for (Eigen::Index j = 0; j < width; ++j) {
    if (const auto prior = given(j)) {
      require(std::isfinite(prior->mean) && std::isfinite(prior->sd) && prior->sd > 0, this->name(),
              ": a normal prior needs a finite mean and a positive, finite sd");
      mean_[j] = prior->mean;
      sd_[j] = prior->sd;
    } else if (spreads[j] == 0 && X(0, j) != 0) {
      scale_[j] = std::abs(X(0, j));
    } else if (spreads[j] != 0 && level[j] == 0) {
      sd_[j] = kSlopeSd;
      scale_[j] = spreads[j];
    }
    if (spreads[j] != 0 && level[j] == 0 && !level_.isZero(0)) centre_[j] = X.col(j).mean();
    X.col(j) = (X.col(j).array() - centre_[j]) / scale_[j];
  }
  check_finite(this->name(), X);

  structure_.n_rows = X.rows();
  if (!mean_.isZero(0)) structure_.offset = X.lazyProduct(mean_);
  structure_.border = std::move(X);
  add_identity(structure_, 0, static_cast<int>(width));
}

double FixedEffects::precision(std::span<const double>, std::span<double> entries) const {
  for (Eigen::Index j = 0; j < sd_.size(); ++j) entries[j] = 1 / (sd_[j] * sd_[j]);
  return 0;
}

void FixedEffects::report(std::span<const double>, std::span<const double> x, std::span<double>,
                          std::span<double> effects) const {
  double at_centre = 0;
  for (Eigen::Index j = 0; j < sd_.size(); ++j) {
    effects[j] = mean_[j] + x[j] / scale_[j];
    at_centre += centre_[j] * effects[j];
  }
  for (Eigen::Index j = 0; j < sd_.size(); ++j) effects[j] -= level_[j] * at_centre;
}

}  // namespace gibbous
