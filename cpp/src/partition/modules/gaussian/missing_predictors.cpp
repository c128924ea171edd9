// The EM algorithm for a normal with missing values (Dempster, Laird and Rubin 1977), on standardised
// columns.
#include "partition/modules/gaussian/missing_predictors.hpp"

#include <cmath>

#include "linalg/dense_factors.hpp"

namespace gibbous {

MissingPredictors::MissingPredictors(const Eigen::MatrixXd& X, int n_fitted) {
  constexpr int kSteps = 12;
  const Eigen::Index p = X.cols();
  const auto seen = (!X.topRows(n_fitted).array().isNaN()).eval();
  const Eigen::RowVectorXd counts = seen.cast<double>().colwise().sum().max(1.0).matrix();
  const Eigen::RowVectorXd centres =
      seen.select(X.topRows(n_fitted), 0.0).colwise().sum().cwiseQuotient(counts);
  Eigen::MatrixXd filled = X.rowwise() - centres;
  filled = X.array().isNaN().select(0.0, filled);
  Eigen::RowVectorXd sds = filled.topRows(n_fitted).colwise().squaredNorm().cwiseQuotient(counts).cwiseSqrt();
  sds = (sds.array() > 0).select(sds, 1.0);
  filled.array().rowwise() /= sds.array();
  for (int i = 0; i < X.rows(); ++i) {
    if (!X.row(i).hasNaN()) continue;
    Row& row = rows.emplace_back(Row{i, {}, {}, {}});
    for (int j = 0; j < p; ++j) {
      if (std::isnan(X(i, j))) row.columns.push_back(j);
    }
  }

  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(p, p);
  Eigen::MatrixXd unseen_scatter = Eigen::MatrixXd::Zero(p, p);
  for (int step = 0; step < kSteps; ++step) {
    const Eigen::RowVectorXd mean = filled.topRows(n_fitted).colwise().mean();
    const Eigen::MatrixXd centred = filled.topRows(n_fitted).rowwise() - mean;
    // One more row's worth of independent variance keeps collinear columns apart.
    const Eigen::MatrixXd covariance =
        (centred.transpose() * centred + unseen_scatter + identity) / (n_fitted + 1);
    const Eigen::MatrixXd precision = solve_definite(covariance, identity);
    unseen_scatter.setZero();
    for (Row& row : rows) {
      const Eigen::Index m = std::ssize(row.columns);
      const Eigen::MatrixXd own =
          solve_definite(precision(row.columns, row.columns), Eigen::MatrixXd::Identity(m, m));
      Eigen::VectorXd gap = (filled.row(row.item) - mean).transpose();
      gap(row.columns).setZero();
      const Eigen::VectorXd pull = precision.lazyProduct(gap);
      row.mean = mean(row.columns).transpose() - own.lazyProduct(pull(row.columns).eval());
      row.root = lower_root(own.reverse()).reverse();  // upper triangular
      filled(row.item, row.columns) = row.mean.transpose();
      if (row.item < n_fitted) unseen_scatter(row.columns, row.columns) += own;
    }
  }
  for (Row& row : rows) {
    const Eigen::VectorXd units = sds(row.columns).transpose();
    row.mean = centres(row.columns).transpose() + units.cwiseProduct(row.mean);
    row.root = units.asDiagonal() * row.root;
  }
}

}  // namespace gibbous
