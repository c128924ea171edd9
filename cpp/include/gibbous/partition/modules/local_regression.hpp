#pragma once

#include "gibbous/partition/modules/gaussian.hpp"
#include "gibbous/partition/response_model.hpp"

namespace gibbous {

struct MissingPredictors;

/// A response with its own intercept, slopes and variance in each cluster, all drawn towards shared values.
/// gaussian.hpp has the model. The response is standardised, and never bent.
class LocalRegressionModule final : public GaussianModule, public ResponseModel {
 public:
  /// A NaN in `y` leaves the row out. `X` has no intercept. A NaN in it is sampled, from a normal that is
  /// fitted to X. The columns of `shared` have one coefficient for all clusters, and may not be missing.
  /// Those coefficients, in the response's own units, and the standardised ones that the clusters' are drawn
  /// towards, are N(0, beta_sd^2). Rows from `n_fitted` on, unless that is 0, are new items, and are never
  /// assigned.
  LocalRegressionModule(const Data& data_, const Eigen::VectorXd& y, const Eigen::MatrixXd& X,
                        const Eigen::MatrixXd& shared = {}, double beta_sd = 1,
                        const GaussianPrior& prior = {}, int n_fitted = 0);

  std::unique_ptr<Module> clone(const Data& other) const override;

  void resample(Rng& rng) override;
  /// Those of GaussianModule, and then the coefficients of `shared`.
  Eigen::VectorXd parameters() const override;
  void set_parameters(const Eigen::VectorXd& values) override;

  const ResponseModel* as_response() const override { return this; }
  double observed(int item) const override { return y_[item]; }
  void locate(int item, std::span<double> locations) const override;
  Noise noise(int cluster) const override;

 private:
  LocalRegressionModule(const Data& data_, const LocalRegressionModule& other);

  bool has_missing() const override;
  void resample_given_clusters(Rng& rng) override;
  void prepare_new_items(Rng& rng) override;
  void resample_coefficients(Rng& rng);
  void subtract_shared();

  Eigen::VectorXd y_, shared_coefficients_;
  Eigen::MatrixXd shared_;  // a column for each item
  double beta_sd_;
  double y_origin_, y_unit_;  // y is the origin, plus the unit times its standardised value
  std::shared_ptr<const MissingPredictors> missing_;
  Eigen::MatrixXd lines_;  // for new items: each cluster's drawn coefficients, a row each
};

}  // namespace gibbous
