#include "partition/modules/gaussian/cluster_grams.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/log_gamma.hpp"

namespace gibbous {
namespace {

const double kLogPi = std::log(std::numbers::pi);
/// A removal that leaves less than this share of the determinant has cost too many digits.
constexpr double kLeastAccurateRatio = 1e-7;

}  // namespace

ClusterGrams::ClusterGrams(const GaussianRows& rows)
    : rows_(rows),
      shape_(rows.shape),
      prior_(shape_.n_packed),
      scratch_(n_entries()),
      by_count_(rows.n_items() + 2) {
  resize(0);
}

void ClusterGrams::resize(int n_clusters) {
  n_clusters_ = n_clusters;
  if (n_clusters < std::ssize(counts_)) return;
  counts_.resize(padded(n_clusters + 1));
  entries_.resize(counts_.size() / kMaxLanes * n_entries());
}

void ClusterGrams::set_prior(const Eigen::MatrixXd& matrix, double nu, double cost) {
  for (int i = 0, entry = 0; i < shape_.width; ++i) {
    for (int j = 0; j <= i; ++j) prior_[entry++] = matrix(i, j);
  }
  set_count_terms(nu, cost);
}

void ClusterGrams::share_prior(const ClusterGrams& other) {
  prior_ = other.prior_;
  set_count_terms(other.nu_, other.cost_);
}

void ClusterGrams::set_count_terms(double nu, double cost) {
  version_ += nu != nu_ || cost != cost_ || shape_.power != power_;
  cost_ = cost;
  nu_ = nu;
  power_ = shape_.power;
}

// Statistics

void ClusterGrams::recount(const int* labels, int n_clusters) {
  recount(rows_.row(0), {labels, static_cast<std::size_t>(rows_.n_fitted)}, rows_.weights.data(), n_clusters);
  for (int item = 0; item < rows_.n_fitted; ++item) {
    if (rows_.present[item] == 0 && labels[item] >= 0) --counts_[labels[item]];
  }
}

void ClusterGrams::recount(const double* rows, std::span<const int> labels, const double* weights,
                           int n_clusters) {
  resize(n_clusters);
  const std::size_t size = shape_.width * shape_.stride;
  sums_.assign((n_clusters + 1) * size, 0);
  kernels_.add_outer_products(shape_, rows, static_cast<int>(labels.size()), labels.data(), weights,
                              sums_.data());
  std::ranges::fill(counts_, 0);
  for (const int label : labels) {
    if (label >= 0) ++counts_[label];
  }
  for (int k = 0; k <= n_clusters; ++k) {
    double* out = &product(k, 0, 0);
    for (int i = 0; i < shape_.width; ++i) {
      for (int j = 0; j <= i; ++j, out += kMaxLanes) *out = sums_[k * size + i * shape_.stride + j];
    }
  }
}

void ClusterGrams::try_column(int column, const int* labels) {
  sums_.assign(static_cast<std::size_t>(n_clusters_) * shape_.stride, 0);
  kernels_.add_cross_products(shape_, rows_.row(0), rows_.n_fitted, labels, rows_.weights.data(), column + 1,
                              rows_.trial_values.data(), sums_.data());
  undo_trial(column);
}

void ClusterGrams::undo_trial(int column) {
  for (int k = 0; k < n_clusters_; ++k) {
    for (int j = 0; j < shape_.width; ++j) std::swap(product(k, column + 1, j), sums_[k * shape_.stride + j]);
  }
}

double ClusterGrams::factor() {
  kernels_.factor(shape_, prior_.data(), n_clusters_ + 1, block(0));
  double total = 0;
  for (int k = 0; k < n_clusters_; ++k) total += log_marginal(k);
  return total;
}

void ClusterGrams::publish() {
  for (int k = 0; k <= n_clusters_; ++k) publish(k);
}

void ClusterGrams::publish(int cluster) {
  const int n = counts_[cluster];
  at(cluster, GramShape::shape) = shape_of(n);
  at(cluster, GramShape::step_up) = step_of(n);
  at(cluster, GramShape::step_down) = step_of(std::max(n - 1, 0));
}

void ClusterGrams::copy(const ClusterGrams& source, int from, int to) {
  const double* in = source.block(from) + from % kMaxLanes;
  double* out = &at(to, 0);
  for (int entry = 0; entry < shape_.block_size; entry += kMaxLanes) out[entry] = in[entry];
  counts_[to] = source.counts_[from];
}

void ClusterGrams::add(int item, int cluster) {
  if (cluster == n_clusters_) {
    resize(n_clusters_ + 1);
    copy(*this, cluster, n_clusters_);
  }
  if (rows_.present[item] == 0) return;
  kernels_.update(shape_, block(cluster), cluster % kMaxLanes, rows_.row(item), rows_.weights[item]);
  ++counts_[cluster];
  publish(cluster);
}

bool ClusterGrams::remove(int item, int cluster) {
  if (rows_.present[item] == 0) return true;
  if (--counts_[cluster] == 0) {
    copy(*this, n_clusters_, cluster);
    return true;
  }
  publish(cluster);
  return kernels_.update(shape_, block(cluster), cluster % kMaxLanes, rows_.row(item), -rows_.weights[item]) >
         kLeastAccurateRatio;
}

void ClusterGrams::close(int cluster) {
  copy(*this, n_clusters_ - 1, cluster);
  copy(*this, n_clusters_, n_clusters_ - 1);
  --n_clusters_;
}

void ClusterGrams::open_pair(const ClusterGrams& other) {
  set_count_terms(other.nu_, other.cost_);
  resize(2);
  for (int k = 0; k <= 2; ++k) copy(other, other.n_clusters_, k);
}

// Marginal likelihoods

double ClusterGrams::log_gamma_of(int count) const {
  ByCount& known = by_count_[count];
  if (known.gamma_version != version_) {
    known.gamma_version = version_;
    known.log_gamma = -0.5 * shape_.power * count * n_modelled() * kLogPi - (count > 0) * cost_;
    for (int j = 0; j < n_modelled(); ++j) known.log_gamma += log_gamma(shape_of(count) - 0.5 * j);
  }
  return known.log_gamma;
}

double ClusterGrams::step_of(int count) const {
  if (shape_.power != 1) return log_gamma_of(count + 1) - log_gamma_of(count);
  ByCount& known = by_count_[count];
  if (known.step_version != version_) {  // all but two of the terms cancel
    const double after = shape_of(count + 1), half_d = 0.5 * n_modelled();
    known.step_version = version_;
    known.step = log_gamma(after) - log_gamma(after - half_d) - half_d * kLogPi - (count == 0) * cost_;
  }
  return known.step;
}

double ClusterGrams::log_marginal(int count, double log_given, double log_rest) const {
  if (count == 0) return 0;
  return log_gamma_of(count) - log_gamma_of(0) - shape_of(count) * log_rest +
         shape_of(0) * field(n_clusters_, GramShape::log_rest) -
         0.5 * n_modelled() * (log_given - field(n_clusters_, GramShape::log_given));
}

double ClusterGrams::log_marginal(int cluster) const {
  return log_marginal(counts_[cluster], field(cluster, GramShape::log_given),
                      field(cluster, GramShape::log_rest));
}

double ClusterGrams::log_marginal_of_scratch(int count) const {
  kernels_.factor(shape_, prior_.data(), 1, scratch_[0].lanes);
  return log_marginal(count, scratch_[GramShape::log_given].lanes[0], scratch_[GramShape::log_rest].lanes[0]);
}

double ClusterGrams::log_marginal_of(std::span<const int> items) const {
  std::ranges::fill(scratch_, Entry{});
  int count = 0;
  for (const int item : items) {
    kernels_.update(shape_, scratch_[0].lanes, 0, rows_.row(item), rows_.weights[item]);
    count += rows_.present[item] != 0;
  }
  return log_marginal_of_scratch(count);
}

double ClusterGrams::log_marginal_of_union(int first, int second) const {
  const double *one = block(first) + first % kMaxLanes, *other = block(second) + second % kMaxLanes;
  for (int entry = gram_start(), end = n_entries(); entry < end; ++entry) {
    scratch_[entry].lanes[0] = one[entry * kMaxLanes] + other[entry * kMaxLanes];
  }
  return log_marginal_of_scratch(counts_[first] + counts_[second]);
}

// One cluster's matrices

Eigen::MatrixXd ClusterGrams::gram(int cluster) const {
  return Eigen::MatrixXd::NullaryExpr(shape_.width, shape_.width, [&](Eigen::Index i, Eigen::Index j) {
    return field(cluster,
                 gram_start() + packed(static_cast<int>(std::max(i, j)), static_cast<int>(std::min(i, j))));
  });
}

void ClusterGrams::whiten(int cluster, Eigen::Ref<Eigen::MatrixXd> vectors) const {
  const double* entries = block(cluster) + GramShape::n_fields * kMaxLanes + cluster % kMaxLanes;
  for (auto vector : vectors.colwise()) {
    for (int i = 1; i < shape_.width; ++i) {
      double value = vector[i];
      for (int j = 0; j < i; ++j) value -= entries[packed(i, j) * kMaxLanes] * vector[j];
      vector[i] = value;
    }
  }
  for (int i = 0; i < shape_.width; ++i) vectors.row(i) *= std::sqrt(inverse_pivot(cluster, i));
}

void ClusterGrams::unwhiten(int cluster, Eigen::Ref<Eigen::MatrixXd> vectors) const {
  const double* entries = block(cluster) + GramShape::n_fields * kMaxLanes + cluster % kMaxLanes;
  for (int i = 0; i < shape_.width; ++i) vectors.row(i) *= std::sqrt(inverse_pivot(cluster, i));
  for (auto vector : vectors.colwise()) {
    for (int i = shape_.width - 1; i > 0; --i) {
      const double value = vector[i];
      if (value == 0) continue;
      for (int j = 0; j < i; ++j) vector[j] -= entries[packed(i, j) * kMaxLanes] * value;
    }
  }
}

// Bartlett's decomposition, with the coefficients' noise in the rows of the given columns.
void ClusterGrams::draw(int cluster, Eigen::Ref<Eigen::MatrixXd> out, Rng& rng) const {
  out.setZero();
  for (int j = 0, d = n_modelled(); j < d; ++j) {
    const int own = shape_.n_given + j;
    for (int i = 0; i < own; ++i) out(i, j) = rng.normal();
    out(own, j) = std::sqrt(2 * rng.gamma(shape_of(counts_[cluster]) - 0.5 * (d - 1 - j)));
  }
  unwhiten(cluster, out);
}

void ClusterGrams::typical(int cluster, Eigen::Ref<Eigen::MatrixXd> out) const {
  out.setZero();
  out.bottomRows(n_modelled()).diagonal().setConstant(std::sqrt(2 * shape_of(counts_[cluster])));
  unwhiten(cluster, out);
}

}  // namespace gibbous
