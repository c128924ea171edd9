#include "gibbous/partition/modules/regression.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "partition/positive.hpp"

namespace gibbous {

RegressionModule::RegressionModule(const Data& data_, const Eigen::VectorXd& y, const Eigen::MatrixXd& X,
                                   double beta_sd, double m_, double B_, double nu_, double S0_)
    : ContinuosCovariatesModule(data_, y, false, m_, B_, 1, nu_, S0_),
      rows_(X.transpose()),
      beta_sd_(checked_positive(beta_sd, "beta_sd")),
      beta_(Eigen::VectorXd::Zero(X.cols())),
      residuals_(y) {
  require(X.rows() == y.size(), "X has ", X.rows(), " rows for ", y.size(), " responses");
  require((X.array().abs() <= kLargestValue).all(), "X must be finite");
  use_values(residuals_.data());
}

std::unique_ptr<Module> RegressionModule::clone(const Data& other) const {
  auto copy = std::make_unique<RegressionModule>(other, continuos_covariate_data, rows_.transpose(), beta_sd_,
                                                 m, B, nu, S0);
  copy->set_parameters(beta_);
  return copy;
}

void RegressionModule::set_parameters(const Eigen::VectorXd& beta) {
  require(beta.size() == beta_.size() && beta.allFinite(), "beta must be ", beta_.size(), " finite numbers");
  if (beta.size() == 0) return;
  beta_ = beta;
  for (int i = 0; i < data.get_n(); ++i) residuals_[i] = continuos_covariate_data[i] - shift(i);
  rebuild();
}

void RegressionModule::locate(int item, std::span<double> locations) const {
  const double shared = shift(item);
  for (int k = 0; k <= data.get_K(); ++k) locations[k] = shared + cluster_predictive(k).location;
}

ResponseModel::Noise RegressionModule::noise(int cluster) const {
  const Predictive density = cluster_predictive(cluster);
  const double freedom = -2 * density.exponent - 1;
  return {1 / std::sqrt(freedom * density.curvature), freedom};
}

void RegressionModule::resample(Rng& rng) {
  const Eigen::Index p = beta_.size();
  if (p == 0) return;
  // Given s2, a cluster's responses have covariance s2 (I + B 11'). Its inverse splits into the rows about
  // their mean, each of weight 1 / s2, and the mean, of weight n / (s2 (1 + n B)).
  Eigen::MatrixXd design(p, data.get_n() + data.get_K());
  Eigen::VectorXd target(design.cols()), centre(p);
  Eigen::Index used = 0;
  const Eigen::VectorXd& y = continuos_covariate_data;
  for (int k = 0; k < data.get_K(); ++k) {
    const ClusterStats& stats = cluster_stats(k);
    if (stats.n == 0) continue;
    const double root = std::sqrt(rng.gamma(nu + 0.5 * stats.n) / posterior_scale(stats));
    centre.setZero();
    for (const int i : data.members(k)) {
      if (!std::isnan(y[i])) centre += rows_.col(i);
    }
    centre /= stats.n;
    const double level = stats.mean() + centre.dot(beta_);
    for (const int i : data.members(k)) {
      if (std::isnan(y[i])) continue;
      design.col(used) = root * (rows_.col(i) - centre);
      target[used++] = root * (y[i] - level);
    }
    const double mean_root = root * std::sqrt(stats.n / (1 + stats.n * B));
    design.col(used) = mean_root * centre;
    target[used++] = mean_root * (level - m);
  }
  Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(p, p) / (beta_sd_ * beta_sd_);
  precision.selfadjointView<Eigen::Lower>().rankUpdate(design.leftCols(used));
  const Eigen::LLT<Eigen::MatrixXd> factor(precision);
  require(factor.info() == Eigen::Success,
          "the columns of X are collinear at a scale that beta_sd cannot settle");
  Eigen::VectorXd beta = factor.matrixL().solve(design.leftCols(used) * target.head(used));
  for (double& value : beta) value += rng.normal();
  factor.matrixU().solveInPlace(beta);
  set_parameters(beta);
}

}  // namespace gibbous
