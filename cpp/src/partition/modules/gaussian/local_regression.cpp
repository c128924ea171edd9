#include "gibbous/partition/modules/local_regression.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "partition/modules/gaussian/missing_predictors.hpp"
#include "partition/modules/gaussian/state.hpp"
#include "partition/positive.hpp"

namespace gibbous {
namespace {

Eigen::MatrixXd side_by_side(const Eigen::MatrixXd& X, const Eigen::VectorXd& y) {
  require(X.cols() == 0 || X.rows() == y.size(), "X has ", X.rows(), " rows for ", y.size(), " responses");
  Eigen::MatrixXd columns(y.size(), X.cols() + 1);
  if (X.cols() > 0) columns.leftCols(X.cols()) = X;
  columns.rightCols(1) = y;
  return columns;
}

/// Sets a row's missing predictors from standard normals.
void fill(GaussianRows& rows, const MissingPredictors::Row& row, const Eigen::VectorXd& normals) {
  for (int j = 0; j < row.mean.size(); ++j) {
    rows.set_raw(row.item, row.columns[j], row.mean[j] + row.root.row(j).dot(normals.head(row.mean.size())));
  }
}

}  // namespace

LocalRegressionModule::LocalRegressionModule(const Data& data_, const Eigen::VectorXd& y,
                                             const Eigen::MatrixXd& X, const Eigen::MatrixXd& shared,
                                             double beta_sd, const GaussianPrior& prior, int n_fitted)
    : GaussianModule(data_, side_by_side(X, y), 1, prior, n_fitted),
      y_(y),
      shared_coefficients_(Eigen::VectorXd::Zero(shared.cols())),
      shared_(shared.cols() > 0 ? shared.transpose() : Eigen::MatrixXd(0, y.size())),
      beta_sd_(checked_positive(beta_sd, "beta_sd")) {
  require(shared_.cols() == y.size(), "shared has ", shared.rows(), " rows for ", y.size(), " responses");
  require((shared.array().abs() <= kLargestValue).all(), "shared must be finite");
  state_->bends_last = false;
  const BendCurve& line = state_->rows.curves.back();
  y_unit_ = 1 / (line.scale * line.rate);
  y_origin_ = line.origin - line.shift * y_unit_;
  if (!X.hasNaN()) return;
  missing_ = std::make_shared<MissingPredictors>(X, state_->rows.n_fitted);
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(X.cols());
  for (const MissingPredictors::Row& row : missing_->rows) fill(state_->rows, row, zeros);
  state_->recount();
}

LocalRegressionModule::LocalRegressionModule(const Data& data_, const LocalRegressionModule& other)
    : GaussianModule(data_, other),
      y_(other.y_),
      shared_coefficients_(other.shared_coefficients_),
      shared_(other.shared_),
      beta_sd_(other.beta_sd_),
      y_origin_(other.y_origin_),
      y_unit_(other.y_unit_),
      missing_(other.missing_) {}

std::unique_ptr<Module> LocalRegressionModule::clone(const Data& other) const {
  return std::unique_ptr<Module>(new LocalRegressionModule(other, *this));
}

bool LocalRegressionModule::has_missing() const {
  return missing_ != nullptr && missing_->rows.front().item < state_->rows.n_fitted;
}

// Parameters

Eigen::VectorXd LocalRegressionModule::parameters() const {
  Eigen::VectorXd all = GaussianModule::parameters();
  all.conservativeResize(all.size() + shared_.rows());
  all.tail(shared_.rows()) = shared_coefficients_;
  return all;
}

void LocalRegressionModule::set_parameters(const Eigen::VectorXd& values) {
  require(values.size() > shared_.rows() && values.allFinite(), "the module's parameters must be ",
          parameters().size(), " finite numbers");
  shared_coefficients_ = values.tail(shared_.rows());
  subtract_shared();
  GaussianModule::set_parameters(values.head(values.size() - shared_.rows()));
}

void LocalRegressionModule::subtract_shared() {
  GaussianRows& rows = state_->rows;
  for (int i = 0; i < rows.n_fitted && shared_.rows() > 0; ++i) {
    if (rows.present[i] == 0) continue;
    rows.values(rows.shape.n_given, i) =
        (y_[i] - y_origin_ - shared_.col(i).dot(shared_coefficients_)) / y_unit_;
  }
}

void LocalRegressionModule::resample(Rng& rng) {
  resample_coefficients(rng);
  GaussianModule::resample(rng);
}

// Given each cluster's variance, with its own coefficients integrated out. Let G be the cluster's Gram matrix
// of the predictors x, the response and the shared columns, and A the given corner of its posterior matrix.
// Then G - G[:, x] A^-1 G[x, :], over the variance, is its quadratic form in the coefficients.
void LocalRegressionModule::resample_coefficients(Rng& rng) {
  const GaussianRows& rows = state_->rows;
  const ClusterGrams& clusters = state_->clusters;
  const Eigen::Index g = rows.shape.n_given, s = shared_.rows(), size = g + 1 + s;
  Eigen::MatrixXd form = Eigen::MatrixXd::Zero(size, size), gram, members, whitened;
  for (int k = 0; k < data.get_K(); ++k) {
    if (s == 0) {
      gram = clusters.gram(k);
    } else {
      members.resize(size, data.size(k));
      for (int next = 0; const int item : data.members(k)) {
        members.col(next) << rows.values.col(item).head(g + 1), shared_.col(item) / y_unit_;
        members(g, next) += members.col(next).tail(s).dot(shared_coefficients_);
        members.col(next++) *= std::sqrt(rows.weights[item]);
      }
      gram.noalias() = members * members.transpose();
    }
    whitened = gram.topRows(g + 1);
    clusters.whiten(k, whitened);
    const double precision =
        2 * rng.gamma(clusters.field(k, GramShape::shape)) * clusters.inverse_pivot(k, g);
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = j; i < size; ++i) {
        form(i, j) += precision * (gram(i, j) - whitened.col(i).head(g).dot(whitened.col(j).head(g)));
      }
    }
  }
  // The response's place is kept, with no ties to the rest, so that one matrix serves.
  Eigen::VectorXd drawn(size);
  drawn << form.row(g).head(g).transpose(), 0, form.col(g).tail(s);
  form.row(g).setZero();
  form.col(g).setZero();
  form.diagonal().array() += 1 / (beta_sd_ * beta_sd_);
  const Eigen::LLT<Eigen::MatrixXd> root(form);
  require(root.info() == Eigen::Success,
          "the predictors are collinear at a scale that beta_sd cannot settle");
  root.matrixL().solveInPlace(drawn);
  for (double& value : drawn) value += rng.normal();
  root.matrixU().solveInPlace(drawn);
  state_->shared.coefficients = drawn.head(g);
  shared_coefficients_ = drawn.tail(s);
  if (s == 0) return;
  subtract_shared();
  state_->recount();
}

// A Metropolis step for each row's missing predictors, proposed from their own law.
void LocalRegressionModule::resample_given_clusters(Rng& rng) {
  if (!has_missing()) return;
  GaussianRows& rows = state_->rows;
  Eigen::VectorXd normals(rows.n_columns()), before(rows.n_columns());
  for (const MissingPredictors::Row& row : missing_->rows) {
    if (row.item >= rows.n_fitted) break;
    const auto log_likelihood = [&] {
      const double error =
          state_->drawn(data.label(row.item)).row(0).dot(rows.values.col(row.item).head(rows.shape.width));
      return -0.5 * rows.shape.power * rows.present[row.item] * rows.scales[row.item] * error * error;
    };
    const double current = log_likelihood();
    for (int j = 0; j < row.mean.size(); ++j) {
      before[j] = rows.raw(row.item, row.columns[j]);
      normals[j] = rng.normal();
    }
    fill(rows, row, normals);
    if (rng.accept(log_likelihood() - current)) continue;
    for (int j = 0; j < row.mean.size(); ++j) rows.set_raw(row.item, row.columns[j], before[j]);
  }
}

// New items

void LocalRegressionModule::prepare_new_items(Rng& rng) {
  GaussianRows& rows = state_->rows;
  const int g = rows.shape.n_given;
  lines_.resize(data.get_K() + 1, g);
  for (int k = 0; k <= data.get_K(); ++k) lines_.row(k) = -noise(k).scale * state_->drawn(k).leftCols(g);
  // All new items share these, so that none depends on which others there are.
  const Eigen::VectorXd normals = Eigen::VectorXd::NullaryExpr(g, [&] { return rng.normal(); });
  if (missing_ == nullptr) return;
  for (const MissingPredictors::Row& row : missing_->rows) {
    if (row.item >= rows.n_fitted) fill(rows, row, normals);
  }
}

void LocalRegressionModule::locate(int item, std::span<double> locations) const {
  std::ranges::fill(locations, y_origin_ + shared_.col(item).dot(shared_coefficients_));
  for (Eigen::Index j = 0; j < lines_.cols(); ++j) {
    const double value = state_->rows.values(j, item);
    for (Eigen::Index k = 0; k < lines_.rows(); ++k) locations[k] += lines_(k, j) * value;
  }
}

ResponseModel::Noise LocalRegressionModule::noise(int cluster) const {
  return {y_unit_ / state_->drawn(cluster)(0, state_->rows.shape.n_given), state_->freedom()};
}

}  // namespace gibbous
