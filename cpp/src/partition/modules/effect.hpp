// The response of a mixed model, as the partition term's moves see it. Given the rest of the model, each
// unit's log likelihood is, or is close to, a parabola in its cluster's effect. That effect then integrates
// out, and the response is one more module.
#pragma once

#include "gibbous/partition/module.hpp"

namespace gibbous {

/// A log likelihood linear * e - precision * e^2 / 2 in an effect e. Sums of them are of the same form.
struct Quadratic {
  double precision = 0, linear = 0;

  Quadratic operator+(const Quadratic& other) const {
    return {precision + other.precision, linear + other.linear};
  }
  double at(double effect) const { return effect * (linear - 0.5 * precision * effect); }
};

/// Items whose log likelihoods are Quadratics in their cluster's effect, which is N(0, sigma^2) and
/// integrated out.
class EffectModule final : public IncrementalModule {
 public:
  explicit EffectModule(const Data& data_);

  void set(std::span<const double> precision, std::span<const double> linear, double sigma);
  const Quadratic& of_item(int item) const { return items_[item]; }
  Quadratic of_cluster(int cluster) const { return {precisions_[cluster], linears_[cluster]}; }
  /// From the effect's posterior given `likelihood`.
  double draw_effect(const Quadratic& likelihood, Rng& rng) const;
  /// The log of the likelihood's mean over the prior.
  double log_marginal(const Quadratic& likelihood) const;

  void on_move(int item, int from, int to) override;
  void on_cluster_removed(int label, int last) override;
  void rebuild() override;

  bool is_incremental() const override { return true; }
  double similarity_of(std::span<const int> items) const override { return log_marginal(sum_of(items)); }
  double cluster_similarity(int cluster) const override { return log_marginal(of_cluster(cluster)); }
  double gain(int item, int cluster) const override;
  void add_gains(int item, double power, double* scores) const override;
  double merge_gain(int first, int second) const override;
  void clear_drafts() override { drafts_ = {}; }
  void add_to_draft(int item, int draft) override {
    drafts_[draft] = scored(drafts_[draft].sum + items_[item]);
  }
  std::array<double, 2> draft_gains(int item) const override;

 private:
  struct Scored {
    Quadratic sum;
    double similarity = 0;
  };
  Scored scored(const Quadratic& sum) const { return {sum, log_marginal(sum)}; }
  void keep(int cluster, const Quadratic& sum) {
    precisions_[cluster] = sum.precision;
    linears_[cluster] = sum.linear;
  }
  Quadratic sum_of(std::span<const int> items, int except = -1) const;
  Quadratic without(int item, int cluster) const;

  double variance_ = 1;
  std::vector<Quadratic> items_;
  std::vector<double> precisions_, linears_;  // the clusters' sums
  std::array<Scored, 2> drafts_;
};

}  // namespace gibbous
