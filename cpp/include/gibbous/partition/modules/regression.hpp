// A response whose level differs between clusters, while some columns shift it by the same amount in all.
// Given the shared coefficients, the residuals are one more continuous column; given the partition, the
// coefficients are normal, and are drawn.
#pragma once

#include "gibbous/continuos_covariate_module.hpp"
#include "gibbous/partition/response_model.hpp"

namespace gibbous {

/// A Gaussian response with a regression that all clusters share: the Normal-inverse-gamma module on the
/// residuals y - X beta. Its parameters are beta, each N(0, beta_sd^2).
class RegressionModule final : public ContinuosCovariatesModule, public ResponseModel {
 public:
  /// A NaN in `y` leaves the row out. `X` has no intercept: that is the cluster's mean.
  RegressionModule(const Data& data_, const Eigen::VectorXd& y, const Eigen::MatrixXd& X, double beta_sd,
                   double m_ = 0, double B_ = 1, double nu_ = 1, double S0_ = 1);

  std::unique_ptr<Module> clone(const Data& other) const override;
  bool is_incremental() const override { return true; }

  /// Draws the clusters' variances, and then beta given them, with the clusters' means integrated out.
  void resample(Rng& rng) override;
  Eigen::VectorXd parameters() const override { return beta_; }
  void set_parameters(const Eigen::VectorXd& beta) override;

  /// The regression's part of an item's mean.
  double shift(int item) const { return rows_.col(item).dot(beta_); }

  const ResponseModel* as_response() const override { return this; }
  double observed(int item) const override { return continuos_covariate_data[item]; }
  void locate(int item, std::span<double> locations) const override;
  Noise noise(int cluster) const override;

 private:
  Eigen::MatrixXd rows_;  // X transposed
  double beta_sd_;
  Eigen::VectorXd beta_, residuals_;
};

}  // namespace gibbous
