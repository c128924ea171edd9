#pragma once

#include "gibbous/partition/data.hpp"
#include "partition/modules/gaussian/cluster_grams.hpp"
#include "partition/moves/item_variables.hpp"

namespace gibbous {

/// Carries each item's u. Given its cluster, u is nearly a standard gamma variate times the item's weight in
/// a Student t that is fitted to the cluster. The map keeps the variate, and changes the weight.
class ItemScales final : public ItemVariables {
 public:
  /// `tails` is t - 2. The arguments must outlive this.
  ItemScales(GaussianRows& rows, ClusterGrams& clusters, const double& tails, const Data& data)
      : rows_(rows), clusters_(clusters), tails_(tails), data_(data) {}

  double most_gain(int n_items) const override;
  double carry(std::span<const int> items, std::span<const int> sides, bool splitting) override;
  void exchange() override;
  void keep() override;

 private:
  /// The items as one cluster or as two, and their weights in those.
  struct Grouping {
    int n_clusters;
    std::vector<int> labels;
    std::vector<double> weights;
  };

  int n_modelled() const { return rows_.shape.width - rows_.shape.n_given; }
  double log_marginal(const Grouping& grouping, const std::vector<double>& scales);
  void fit(Grouping& grouping);

  GaussianRows& rows_;
  ClusterGrams& clusters_;
  const double& tails_;
  const Data& data_;
  ClusterGrams trial_{rows_};
  Grouping merged_{1, {}, {}}, split_{2, {}, {}};
  std::vector<int> items_;  // those that are present
  std::vector<double> values_, first_weights_, former_, carried_, work_;
  Eigen::MatrixXd whitenings_, one_whitening_;
};

}  // namespace gibbous
