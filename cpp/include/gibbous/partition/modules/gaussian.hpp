// What MultivariateModule and LocalRegressionModule have in common. In each cluster, d modelled columns are
// normal about a linear function of 1 and any predictors:
//
// - An item's covariance is its cluster's S over its own u ~ Gamma(t / 2, t / 2), which gives t tails.
// - S is inverse Wishart, with nu = d + 1 + `pooling` and scale matrix (nu - d / 2) C.
// - C is Wishart about a learned diagonal matrix, with d + `independence` degrees of freedom.
// - Coefficients are normal about shared ones, with covariance B S for the intercept, and `slope_B` S for a
//   slope.
//
// Columns are standardised, after a learned increasing map that takes out their skew: see `bend`. A
// cluster's own parameters are integrated out. The shared ones (Görür and Rasmussen 2010) and each u are
// sampled, and similarities are given their current values.
#pragma once

#include "gibbous/partition/module.hpp"

namespace gibbous {

/// A log-normal prior on a positive setting. A `log_sd` of 0 fixes it.
struct Learned {
  Learned(double median_, double log_sd_ = 0) : median(median_), log_sd(log_sd_) {}
  double median, log_sd;
};

struct GaussianPrior {
  Learned pooling{20, 1.5};  ///< as how many items C counts in each cluster's covariance
  Learned B{10, 1};
  Learned slope_B{1, 2};       ///< each predictor has its own
  Learned independence{5, 2};  ///< the larger, the weaker the correlations in C
  Learned tails{15, 1.2};      ///< t - 2. Infinity gives normal tails.
  /// A column is mapped by the shifted logarithm whose slope falls by exp(bend) across its range: a positive
  /// bend takes out skew to the right, and a negative one to the left. Its prior is Laplace, with this mean
  /// size.
  double bend = 0.2;
  double variance = 0;  ///< if positive, C is this times the identity, and is not learned
  double cost = 0;      ///< taken off each cluster's log similarity
};

class GaussianModule : public IncrementalModule {
 public:
  ~GaussianModule() override;

  void on_move(int item, int from, int to) override;
  void on_cluster_removed(int label, int last) override;
  void rebuild() override;

  bool is_incremental() const override { return true; }
  double similarity_of(std::span<const int> items) const override;
  double cluster_similarity(int cluster) const override;
  double gain(int item, int cluster) const override;
  void add_gains(int item, double power, double* scores) const override;
  double merge_gain(int first, int second) const override;
  void clear_drafts() override;
  void add_to_draft(int item, int draft) override;
  std::array<double, 2> draft_gains(int item) const override;
  ItemVariables* item_variables() override;

  void resample(Rng& rng) override;
  void tune(double progress) override;
  void resume(Rng& rng) override;
  /// In order: pooling, independence, tails; by given column B, then its shared coefficient; by column the
  /// bend; and the lower triangle of C, row by row.
  Eigen::VectorXd parameters() const override;
  void set_parameters(const Eigen::VectorXd& values) override;
  bool temper(double power) override;

 protected:
  struct State;

  /// The last `n_modelled` of the columns are modelled. Items from `n_fitted` on, unless that is 0, are new.
  GaussianModule(const Data& data_, const Eigen::MatrixXd& columns, int n_modelled,
                 const GaussianPrior& prior, int n_fitted);
  GaussianModule(const Data& data_, const GaussianModule& other);

  /// Whether resume() has anything to draw beside each u.
  virtual bool has_missing() const = 0;
  /// A subclass's own updates: given the clusters' drawn parameters, and with those integrated out.
  virtual void resample_given_clusters(Rng& /*rng*/) {}
  virtual void resample_missing(Rng& /*rng*/) {}
  /// Gets ready to score new items. The drawn parameters are fresh, and include a new cluster's.
  virtual void prepare_new_items(Rng& rng) = 0;

  const std::unique_ptr<State> state_;

 private:
  void resample_latents(bool with_tails, Rng& rng);
};

}  // namespace gibbous
