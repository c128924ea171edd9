#pragma once

#include <optional>

#include "gibbous/mixed/term.hpp"

namespace gibbous {

struct Normal {
  double mean, sd;
};

/// X beta. The effects that it reports are the coefficients of X's own columns.
class FixedEffects : public Term {
 public:
  /// `priors` is empty, or has an entry for each coefficient. Those without a prior get one that does not
  /// depend on the columns' units or origins: N(0, (2.5 / sd(x))^2) for a slope, and N(0, 10^2) for the level
  /// at the covariates' means. That level is the effect of a constant column or, failing one, of each in a
  /// run of dummies that sum to one.
  FixedEffects(std::string name, Eigen::MatrixXd X, const std::vector<std::optional<Normal>>& priors = {});

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

  /// The prior sd of each coefficient, with levels taken at the covariates' means.
  Eigen::VectorXd prior_sd() const { return sd_.cwiseQuotient(scale_); }
  /// Not zero for the columns whose prior is on the level at the covariates' means.
  const Eigen::VectorXd& level() const { return level_; }

 private:
  // The sampled column j is (X[, j] - centre[j]) / scale[j], and its coefficient has prior sd sd[j].
  Eigen::VectorXd mean_, sd_, centre_, scale_, level_;
};

}  // namespace gibbous
