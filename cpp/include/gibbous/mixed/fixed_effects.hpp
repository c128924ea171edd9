#pragma once

#include "gibbous/mixed/coefficient_prior.hpp"
#include "gibbous/mixed/term.hpp"

namespace gibbous {

/// X beta. The effects that it reports are the coefficients of X's own columns; its latent values are the
/// prior's independent ones. A factor of many levels stays sparse, and costs what a random intercept does.
class FixedEffects : public Term {
 public:
  /// Coefficients without a given prior get default_coefficient_prior()'s.
  FixedEffects(std::string name, const Eigen::MatrixXd& X, const GivenPriors& priors = {});
  FixedEffects(std::string name, const SparseMatrix& X, const CoefficientPrior& prior);

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  int n_effects() const override { return static_cast<int>(prior_.mean.size()); }
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;
  bool is_fixed() const override { return true; }
  /// Each sparse factor, and then the dense columns.
  std::vector<const Term*> parts() const override;

 private:
  void lay_out(const SparseMatrix& X, const CoefficientPrior& prior);

  CoefficientPrior prior_;  // with the sparse values first
  std::vector<std::shared_ptr<const Term>> parts_;
};

}  // namespace gibbous
