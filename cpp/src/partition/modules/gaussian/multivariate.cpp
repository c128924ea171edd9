#include "gibbous/partition/modules/multivariate.hpp"

#include <cmath>
#include <numbers>

#include "core/checks.hpp"
#include "core/log_gamma.hpp"
#include "partition/modules/gaussian/state.hpp"

namespace gibbous {

MultivariateModule::MultivariateModule(const Data& data_, const Eigen::MatrixXd& X,
                                       const GaussianPrior& prior, int n_fitted)
    : GaussianModule(data_, X, static_cast<int>(X.cols()), prior, n_fitted), gap_starts_{0} {
  for (int i = 0; i < data.get_n(); ++i) {
    for (int j = 0; j < X.cols() && state_->rows.present[i] != 0; ++j) {
      if (std::isnan(X(i, j))) gap_columns_.push_back(j + 1);
    }
    gap_starts_.push_back(static_cast<int>(gap_columns_.size()));
  }
}

MultivariateModule::MultivariateModule(const Data& data_, const MultivariateModule& other)
    : GaussianModule(data_, other), gap_starts_(other.gap_starts_), gap_columns_(other.gap_columns_) {}

std::unique_ptr<Module> MultivariateModule::clone(const Data& other) const {
  return std::unique_ptr<Module>(new MultivariateModule(other, *this));
}

bool MultivariateModule::has_missing() const { return gap_starts_[state_->rows.n_fitted] > 0; }

bool MultivariateModule::temper(double power) {
  require(power == 1 || !has_missing(), "a multivariate module with missing values cannot have a power");
  return GaussianModule::temper(power);
}

void MultivariateModule::add_gains(int item, double power, double* scores) const {
  const GaussianRows& rows = state_->rows;
  if (item != released_ && item < rows.n_fitted) return GaussianModule::add_gains(item, power, scores);
  if (rows.present[item] == 0) return;
  require(item == released_ || log_whitenings_.size() == data.get_K() + 1,
          "call resume() before scoring new items");
  load_gaps(item);
  for (int k = 0; k <= data.get_K(); ++k) {
    scores[k] += power * (item == released_ ? released_gain(item, k) : new_item_gain(item, k));
  }
}

// Missing values

std::span<const int> MultivariateModule::gaps_of(int item) const {
  return std::span(gap_columns_).subspan(gap_starts_[item], gap_starts_[item + 1] - gap_starts_[item]);
}

void MultivariateModule::load_gaps(int item) const {
  const std::span<const int> gaps = gaps_of(item);
  const int width = state_->rows.shape.width, m = static_cast<int>(gaps.size());
  gaps_.vectors.setZero(width, m + 1);
  gaps_.vectors.col(m) = state_->rows.values.col(item).head(width);
  for (int j = 0; j < m; ++j) {
    gaps_.vectors(gaps[j], j) = 1;
    gaps_.vectors(gaps[j], m) = 0;
  }
}

// Modified Gram-Schmidt on the images.
void MultivariateModule::Gaps::complete_square() {
  const Eigen::Index m = images.cols() - 1;
  root.resize(m, m + 1);
  log_root = 0;
  for (Eigen::Index j = 0; j < m; ++j) {
    images.col(j) /= root(j, j) = images.col(j).norm();
    log_root += std::log(root(j, j));
    for (Eigen::Index l = j + 1; l <= m; ++l) {
      root(j, l) = images.col(j).dot(images.col(l));
      images.col(l) -= root(j, l) * images.col(j);
    }
  }
  least = images.col(m).squaredNorm();
}

void MultivariateModule::condition_on_cluster(int cluster) const {
  gaps_.images = gaps_.vectors;
  state_->clusters.whiten(cluster, gaps_.images);
  gaps_.complete_square();
}

// Given the cluster's other members and the item's u, its values are a multivariate t.
double MultivariateModule::released_gain(int item, int cluster) const {
  const ClusterGrams& clusters = state_->clusters;
  condition_on_cluster(cluster);
  const double u = state_->rows.scales[item], half_m = 0.5 * static_cast<double>(gaps_of(item).size());
  const double half_d = 0.5 * state_->n_modelled(), shape = clusters.field(cluster, GramShape::shape) + 0.5;
  return state_->rows.constants[item] - (clusters.count(cluster) == 0) * state_->cost +
         log_gamma(shape - half_m) - log_gamma(shape - half_d) -
         (half_d - half_m) * std::log(std::numbers::pi) - half_m * std::log(u) - gaps_.log_root -
         0.5 * clusters.field(cluster, GramShape::log_rest) +
         (shape - half_d) * std::log1p(u * clusters.inverse_pivot(cluster, 0)) -
         (shape - half_m) * std::log1p(u * gaps_.least);
}

void MultivariateModule::fill_gaps(int item, int cluster, Rng& rng) {
  load_gaps(item);
  condition_on_cluster(cluster);
  const std::span<const int> gaps = gaps_of(item);
  const int m = static_cast<int>(gaps.size());
  const double shape = state_->clusters.field(cluster, GramShape::shape) + 0.5 * (1 - m);
  const double sd = std::sqrt((1 / state_->rows.scales[item] + gaps_.least) / (2 * rng.gamma(shape)));
  auto values = state_->rows.values.col(item);
  for (int j = m - 1; j >= 0; --j) {
    double target = sd * rng.normal() - gaps_.root(j, m);
    for (int l = j + 1; l < m; ++l) target -= gaps_.root(j, l) * values[gaps[l]];
    values[gaps[j]] = target / gaps_.root(j, j);
  }
}

void MultivariateModule::resample_missing(Rng& rng) {
  if (!has_missing()) return;
  for (int item = 0; item < state_->rows.n_fitted; ++item) {
    if (!has_gaps(item)) continue;
    state_->clusters.remove(item, data.label(item));
    fill_gaps(item, data.label(item), rng);
    state_->clusters.add(item, data.label(item));
  }
}

void MultivariateModule::release(int item, Rng& rng) {
  if (!has_gaps(item)) return;
  released_ = item;
  released_rng_ = &rng;
}

void MultivariateModule::on_move(int item, int from, int to) {
  if (item == released_ && to >= 0) {
    fill_gaps(item, to, *released_rng_);
    released_ = -1;
  }
  GaussianModule::on_move(item, from, to);
}

// New items

// In an old cluster a new item is scored under drawn parameters. In a new cluster, where a draw would be far
// too noisy, those are integrated out, and its u is drawn.
void MultivariateModule::prepare_new_items(Rng& rng) {
  const int n_clusters = data.get_K(), d = state_->n_modelled();
  const double t = state_->freedom(), u = 2 * rng.gamma(0.5 * t) / t;
  freedoms_ = {t, state_->nu() - d + 1};
  Eigen::MatrixXd whitening = Eigen::MatrixXd::Identity(d + 1, d + 1);
  state_->clusters.whiten(n_clusters, whitening);
  state_->drawn(n_clusters) =
      std::sqrt(freedoms_[1] / (1 / u + state_->shared.spreads[0])) * whitening.bottomRows(d);

  log_whitenings_.resize(n_clusters + 1);
  for (int k = 0; k <= n_clusters; ++k) log_whitenings_[k] = state_->drawn(k).diagonal(1).array().log().sum();
  t_constants_ = Eigen::MatrixX2d::NullaryExpr(d + 1, 2, [&](Eigen::Index n_values, Eigen::Index is_new) {
    const double freedom = freedoms_[is_new], half = 0.5 * static_cast<double>(n_values);
    return log_gamma(0.5 * freedom + half) - log_gamma(0.5 * freedom) -
           half * std::log(std::numbers::pi * freedom);
  });
}

double MultivariateModule::new_item_gain(int item, int cluster) const {
  const GaussianRows& rows = state_->rows;
  const int n_values = state_->n_modelled() - static_cast<int>(gaps_of(item).size()),
            is_new = cluster == data.get_K();
  if (has_gaps(item)) {
    gaps_.images.noalias() = state_->drawn(cluster).lazyProduct(gaps_.vectors);
    gaps_.complete_square();
  } else {
    gram_kernels().squared_norms(rows.shape, rows.row(item), 1, &cluster, state_->draws.data(), &gaps_.least);
    gaps_.log_root = 0;
  }
  const double freedom = freedoms_[is_new];
  return rows.shape.power * (t_constants_(n_values, is_new) + log_whitenings_[cluster] - gaps_.log_root -
                             0.5 * (freedom + n_values) * std::log(1 + gaps_.least / freedom)) -
         is_new * state_->cost;
}

}  // namespace gibbous
