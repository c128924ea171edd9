// The module for one numeric column. A cluster's values are taken to be a normal sample, and its mean (and
// perhaps its variance) is integrated out, so an item is drawn to clusters whose values are near its own
// (Müller, Quintana and Rosner 2011).
#pragma once

#include "gibbous/partition/module.hpp"
#include "gibbous/partition/modules/predictive_table.hpp"

namespace gibbous {

/// The marginal likelihood of a cluster's values under a conjugate normal model:
///   fixed_v:      x ~ N(mu, v),  mu ~ N(m, B)                        (Normal-Normal, NN)
///   otherwise:    x ~ N(mu, s2), mu ~ N(m, B s2), s2 ~ IG(nu, S0)    (Normal-inverse-gamma, NNIG)
/// A NaN is a missing value, and is left out. Every predictive is the ratio of two marginals.
class ContinuosCovariatesModule : public IncrementalModule {
 public:
  /// Sums about `origin`. add() makes that a value of the cluster, so that a large common shift costs no
  /// accuracy. ClusterStats{n, sum, sumsq} holds plain sums, about 0.
  struct ClusterStats {
    int n = 0;
    double sum = 0;    ///< of x - origin
    double sumsq = 0;  ///< of (x - origin)^2
    double origin = 0;

    /// Both ignore NaN.
    void add(double x);
    void remove(double x);
    double mean() const { return n > 0 ? origin + sum / n : 0; }
    /// The sum of squares about the mean.
    double scatter() const;
  };

  ContinuosCovariatesModule(const Data& data_, const Eigen::VectorXd covariates_data_, bool fixed_v_,
                            double m_ = 0, double B_ = 1.0, double v_ = 1.0, double nu_ = 1.0,
                            double S0_ = 1.0, const Eigen::VectorXi* old_alloc_provider = nullptr,
                            const ClusterMembers* old_cluster_members_provider_ = nullptr);

  std::unique_ptr<Module> clone(const Data& other) const override;

  void on_move(int item, int from, int to) override;
  void on_cluster_removed(int label, int last) override;
  void rebuild() override;

  bool is_incremental() const override;
  double similarity_of(std::span<const int> items) const override;
  double cluster_similarity(int cluster) const override;
  double gain(int item, int cluster) const override;
  const PredictiveTable* predictive_table() const override { return &table_; }
  double merge_gain(int first, int second) const override;
  void clear_drafts() override;
  void add_to_draft(int item, int draft) override;
  std::array<double, 2> draft_gains(int item) const override;
  void add_all_to_draft(std::span<const int> items, int draft);
  /// The sum of log g over the two drafts.
  double drafts_similarity() const;

  /// The predictive density of a new value in a cluster from 0 to K.
  Predictive cluster_predictive(int cluster) const;

 protected:
  ClusterStats compute_cluster_statistics(const Eigen::Ref<const Eigen::VectorXi> obs) const;
  double compute_log_marginal_likelihood_NN(const ClusterStats& stats) const;
  double compute_log_marginal_likelihood_NNIG(const ClusterStats& stats) const;
  /// Normal, with mean (v m + B sum(x)) / (v + n B) and variance v (v + (n + 1) B) / (v + n B).
  double compute_predictive_NN(const ClusterStats& stats, double covariate_val) const;
  /// Student t with 2 nu + n degrees of freedom.
  double compute_predictive_NNIG(const ClusterStats& stats, double covariate_val) const;
  /// These two choose between NN and NNIG by `fixed_v`.
  double compute_log_marginal_likelihood(const ClusterStats& stats) const;
  double compute_log_predictive_likelihood(const ClusterStats& stats, double covariate_val) const;

  /// The posterior of s2 under NNIG is IG(nu + n / 2, posterior_scale(stats)).
  double posterior_scale(const ClusterStats& stats) const;
  const ClusterStats& cluster_stats(int cluster) const { return clusters_[cluster].stats; }
  /// From now on the module scores these n values, which the subclass owns. Call it again when they change.
  void use_values(const double* values);

  const Eigen::VectorXd continuos_covariate_data;
  const bool fixed_v;
  const double m, B, v, nu, S0;
  const double Bv, log_B, log_v;
  const double const_term;  ///< -log(2 pi) / 2
  const double lgamma_nu, nu_logS0;
  std::vector<double> log_v_plus_nB;  ///< log(v + n B), by n
  std::vector<double> lgamma_nu_n;    ///< lgamma(nu + n / 2), by n

 private:
  struct Tracked {
    ClusterStats stats;
    double peak = 0;  // the largest sumsq since the sums were last taken afresh
    int removals = 0;
  };
  /// What a predictive needs of the count n. With r(n) = v + n B under NN, and 1 + n B under NNIG:
  struct BySize {
    double inverse;       // 1 / n
    double prior_share;   // r(0) / r(n)
    double ratio;         // r(n) / r(n + 1)
    double ratio_before;  // r(n) / r(n - 1)
    double constant;
  };

  BySize by_size(int n, bool student) const;
  Predictive predictive(const ClusterStats& stats, const BySize& size, bool student) const;
  ClusterStats stats_of(std::span<const int> items, int except = -1) const;
  bool lost_accuracy(const ClusterStats& stats, double peak) const;
  void recount(int cluster);
  void publish(int cluster);
  void make_room();

  std::vector<BySize> by_size_;
  std::vector<Tracked> clusters_;
  std::vector<PredictiveBlock> joining_;
  std::vector<Predictive> staying_;
  PredictiveTable table_{};
  std::array<ClusterStats, 2> drafts_;
  std::array<Predictive, 2> draft_predictives_{};
};

using ContinuousCovariatesModule = ContinuosCovariatesModule;

}  // namespace gibbous
