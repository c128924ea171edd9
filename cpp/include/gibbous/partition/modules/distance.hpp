// Clusters items that are known only by their distances (Natarajan, De Iorio, Heinecke, Mayer and Glenn
// 2024). Distances within a cluster should be small, and with repulsion those between clusters should be
// large. The distances within a cluster, or between two, form a block. A block is a sample from a gamma
// distribution whose rate is integrated out, so that only its count, sum and sum of logs matter.
#pragma once

#include <optional>

#include "gibbous/partition/module.hpp"

namespace gibbous {

/// A block's distances are Gamma(shape, rate), with rate ~ Gamma(rate_shape, rate_rate).
struct DistanceLaw {
  double shape, rate_shape, rate_rate;
};

/// log g(S) is the log marginal likelihood of S's own block, plus with repulsion half that of each block that
/// S shares with another cluster. Scoring an item and moving it take one pass over its distances.
class DistanceModule : public IncrementalModule {
 public:
  /// `distances` is symmetric, zero on its diagonal and positive off it. Within a cluster the law is
  /// (delta1, alpha, beta).
  DistanceModule(const Data& data_, Eigen::MatrixXd distances, double delta1, double alpha, double beta);
  /// With repulsion: between two clusters the law is (delta2, zeta, gamma).
  DistanceModule(const Data& data_, Eigen::MatrixXd distances, double delta1, double alpha, double beta,
                 double delta2, double zeta, double gamma);

  std::unique_ptr<Module> clone(const Data& other) const override;
  bool couples_clusters() const override { return between_.has_value(); }

  void on_move(int item, int from, int to) override;
  void on_cluster_removed(int label, int last) override;
  void rebuild() override;

  bool is_incremental() const override;
  /// With repulsion, this is the set's own block alone.
  double similarity_of(std::span<const int> items) const override;
  double compute_similarity_cls(int cls_idx, bool old_allo = false) const override;
  double cluster_similarity(int cluster) const override;
  double loss_without(int cluster) const override;
  double gain(int item, int cluster) const override;
  void add_gains(int item, double power, double* scores) const override;
  double merge_gain(int first, int second) const override;
  void clear_drafts() override;
  void add_to_draft(int item, int draft) override;
  std::array<double, 2> draft_gains(int item) const override;

 private:
  struct Sums {
    double sum = 0, log_sum = 0;
    double peak = 0;  // the largest sum since it was last counted afresh
    void add(const Sums& more, double sign = 1);
  };

  DistanceModule(const Data& data_, std::shared_ptr<const Eigen::MatrixXd> distances, DistanceLaw within,
                 std::optional<DistanceLaw> between);

  // A group is a cluster, or a draft: draft d is group d - kDrafts.
  static constexpr int kDrafts = 2, kNoGroup = -3;
  std::span<const int> members(int group) const;
  const DistanceLaw& law(int first, int second) const { return first == second ? within_ : *between_; }
  Sums& block(int first, int second);
  const Sums& block(int first, int second) const;
  /// Calls visit(other) for each cluster with which `cluster` has a block, itself included.
  template <class Visit>
  void each_partner(int cluster, Visit&& visit) const;

  Sums sums_to(int item, std::span<const int> others) const;
  Sums count_block(int first, int second, int except = -1) const;
  double block_score(int first, int second) const;
  void measure(int item, bool for_drafts) const;
  const Sums& reach(int group) const { return reach_[group + kDrafts]; }
  Sums block_without(int item, int own, int other) const;
  void add_group_gains(int item, int own, int first, int last, double power, double* scores) const;

  std::shared_ptr<const Eigen::MatrixXd> distances_;  // shared with clones
  DistanceLaw within_;
  std::optional<DistanceLaw> between_;
  std::vector<Sums> blocks_;  // the lower triangle by rows, or without repulsion the diagonal
  std::array<std::vector<int>, kDrafts> drafts_;
  int moves_since_count_ = 0;

  // What measure() found for the latest item: the groups in play, and its distances to each.
  mutable int measured_ = -1;
  mutable bool measured_for_drafts_ = false;
  mutable std::vector<int> groups_;
  mutable std::vector<Sums> reach_;
  mutable std::vector<double> work_;
};

}  // namespace gibbous
