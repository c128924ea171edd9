// The conjugate regression of d modelled columns on the given ones, in each of several clusters.
//
// With covariance S ~ IW(nu, Psi) and coefficients ~ N(M, S (x) diag(precisions)^-1), a cluster's posterior
// is the prior matrix [P, P M; M' P, M' P M + Psi] plus its rows' weighted Gram matrix. If G is the log
// determinant of that sum's given corner, R that of the rest, and a = (nu + n) / 2, the log marginal
// likelihood is
//   log Gamma_d(a) - a R - d G / 2 - n d log(pi) / 2,   less its value for an empty cluster.
#pragma once

#include <span>

#include "gibbous/core/random.hpp"
#include "partition/modules/gaussian/rows.hpp"

namespace gibbous {

/// Values of the rows' constants are left out of everything here but the gains.
class ClusterGrams {
 public:
  explicit ClusterGrams(const GaussianRows& rows);

  /// `matrix` is the prior matrix, and `cost` is taken off the log marginal of each cluster that is not
  /// empty. Follow this, and any change to the Gram matrices, with factor().
  void set_prior(const Eigen::MatrixXd& matrix, double nu, double cost);
  void share_prior(const ClusterGrams& other);
  /// Takes the Gram matrices afresh, from a label or -1 for each fitted item, or from other rows.
  void recount(const int* labels, int n_clusters);
  void recount(const double* rows, std::span<const int> labels, const double* weights, int n_clusters);
  /// Exchanges a column's products for those of the rows' trial values; undo_trial() changes them back.
  void try_column(int column, const int* labels);
  void undo_trial(int column);
  /// Returns the sum of all clusters' log marginals. Gains are stale until publish().
  double factor();
  void publish();

  /// `cluster` may be new. remove() returns false if the result lost its accuracy, and needs a recount.
  void add(int item, int cluster);
  bool remove(int item, int cluster);
  /// The last cluster takes the place of an empty one.
  void close(int cluster);
  /// Becomes two empty clusters under the other's prior.
  void open_pair(const ClusterGrams& other);

  int count(int cluster) const { return counts_[cluster]; }
  double log_marginal(int cluster) const;
  double log_marginal_of(std::span<const int> items) const;
  double log_marginal_of_union(int first, int second) const;
  /// scores[k] += power * gain for the first `count` clusters. The scores are padded to whole vectors.
  void add_gains(int item, int own, int count, double power, double* scores) const {
    if (rows_.present[item] == 0) return;
    kernels_.add_gains(shape_, block(0), count, rows_.row(item), rows_.weights[item], own,
                       rows_.constants[item], power, scores);
  }

  double field(int cluster, int index) const {
    return block(cluster)[index * kMaxLanes + cluster % kMaxLanes];
  }
  double inverse_pivot(int cluster, int i) const {
    return field(cluster, GramShape::n_fields + packed(i, i));
  }
  Eigen::MatrixXd gram(int cluster) const;
  /// Replaces each column v by D^-1/2 L^-1 v, for the cluster's factor.
  void whiten(int cluster, Eigen::Ref<Eigen::MatrixXd> vectors) const;
  /// Replaces each column b by L^-T D^-1/2 b, so that its product with v is that of b with the whitened v.
  void unwhiten(int cluster, Eigen::Ref<Eigen::MatrixXd> vectors) const;
  /// Draws the cluster's parameters as a width x d matrix W: W' row is standard normal, given the given
  /// columns.
  void draw(int cluster, Eigen::Ref<Eigen::MatrixXd> out, Rng& rng) const;
  /// The same matrix at the posterior means of the coefficients and the precision, nearly.
  void typical(int cluster, Eigen::Ref<Eigen::MatrixXd> out) const;

 private:
  struct alignas(64) Entry {
    double lanes[kMaxLanes];
  };
  /// Functions of the count, which are worked out when first needed under each `nu`.
  struct ByCount {
    double log_gamma = 0, step = 0;
    std::int64_t gamma_version = -1, step_version = -1;
  };

  static int packed(int i, int j) { return i * (i + 1) / 2 + j; }
  int n_modelled() const { return shape_.width - shape_.n_given; }
  int n_entries() const { return shape_.block_size / kMaxLanes; }
  int gram_start() const { return GramShape::n_fields + shape_.n_packed; }
  const double* block(int cluster) const { return entries_[cluster / kMaxLanes * n_entries()].lanes; }
  double* block(int cluster) { return entries_[cluster / kMaxLanes * n_entries()].lanes; }
  double& at(int cluster, int index) { return block(cluster)[index * kMaxLanes + cluster % kMaxLanes]; }
  double& product(int cluster, int i, int j) {
    return at(cluster, gram_start() + packed(std::max(i, j), std::min(i, j)));
  }

  void set_count_terms(double nu, double cost);
  void resize(int n_clusters);
  void copy(const ClusterGrams& source, int from, int to);
  void publish(int cluster);
  double shape_of(int count) const { return 0.5 * (nu_ + shape_.power * count); }
  double log_gamma_of(int count) const;
  double step_of(int count) const;
  double log_marginal(int count, double log_given, double log_rest) const;
  double log_marginal_of_scratch(int count) const;

  const GaussianRows& rows_;
  const GramShape& shape_;
  const GramKernels& kernels_ = gram_kernels();
  int n_clusters_ = 0;  // one more, which is empty, follows them
  std::vector<Entry> entries_;
  std::vector<int> counts_;
  std::vector<double> prior_, sums_;
  double nu_ = 0, power_ = 0, cost_ = 0;
  std::int64_t version_ = 0;
  mutable std::vector<Entry> scratch_;
  mutable std::vector<ByCount> by_count_;
};

}  // namespace gibbous
