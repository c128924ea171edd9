// A module for items on a graph, such as areas on a map. It rewards a cluster for the neighbours that it
// holds, as a Potts model does (Orbanz and Buhmann 2008), so that clusters tend to be regions.
#pragma once

#include "gibbous/linalg/graph.hpp"
#include "gibbous/partition/module.hpp"

namespace gibbous {

/// log g(S) = spatial_coefficient * (the weight of the edges inside S) - pair_penalty * (the pairs in S).
/// Alone, the first term draws a connected map into one cluster. A penalty of the coefficient times the
/// graph's density rewards only the edges beyond those that a random set of that size would hold.
class SpatialModule : public IncrementalModule {
 public:
  /// The graph's nodes are the items.
  SpatialModule(const Data& data_, const Graph& adjacency, double spatial_coefficient = 1,
                double pair_penalty = 0);

  std::unique_ptr<Module> clone(const Data& other) const override;

  void on_move(int item, int from, int to) override;
  void on_cluster_removed(int label, int last) override { std::swap(sizes_[label], sizes_[last]); }
  void rebuild() override;

  bool is_incremental() const override;
  double similarity_of(std::span<const int> items) const override;
  double cluster_similarity(int cluster) const override;
  double gain(int item, int cluster) const override;
  void add_gains(int item, double power, double* scores) const override;
  double merge_gain(int first, int second) const override;
  void clear_drafts() override;
  void add_to_draft(int item, int draft) override;
  std::array<double, 2> draft_gains(int item) const override;

 private:
  /// Calls visit(neighbour, spatial_coefficient * weight) for each edge of the item.
  template <class Visit>
  void each_edge(int item, Visit&& visit) const;
  double reward_between(int first, int second) const;
  double penalty(double size) const { return pair_penalty_ * size * (size - 1) / 2; }

  Graph graph_;
  double coefficient_, pair_penalty_;
  std::vector<double> sizes_;           // by cluster, and zero beyond them
  std::vector<std::int64_t> draft_of_;  // first_draft_ + 0 or 1, or anything lower for neither
  std::int64_t first_draft_ = 2;
  std::array<int, 2> draft_sizes_{};
};

}  // namespace gibbous
