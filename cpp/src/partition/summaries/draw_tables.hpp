// Rearrangements of sampled labels that the summaries share.
#pragma once

#include <vector>

#include "gibbous/partition/summaries/estimates.hpp"

namespace gibbous {

/// The draws item by item, with the clusters of all draws numbered in one sequence.
struct LabelsByItem {
  LabelsByItem(const LabelView& draws, const Workers& workers);
  const std::uint16_t* of(int item) const { return labels.data() + static_cast<std::size_t>(item) * n_draws; }

  int n_items, n_draws, most_clusters = 0;
  std::vector<std::uint16_t> labels;
  std::vector<int> first_cluster;  ///< of each draw, and last the total
};

/// Up to a constant, a loss is the sum of f over the sizes of the clusters of both partitions, less twice its
/// sum over the sizes of their intersections. This is f(0), ..., f(n_items).
std::vector<double> loss_terms(PartitionLoss loss, int n_items);

/// The number of clusters of a reference partition; throws unless it labels `n_items` items from 0.
int checked_reference(const Eigen::VectorXi& reference, int n_items);

/// Entry (k, c) of `counts` becomes the number of items with label k that the reference has in cluster c.
void cross_tabulate(const int* labels, int n_clusters, const Eigen::VectorXi& reference, int n_reference,
                    DrawMatrix<double>& counts);

/// Draws are summed in this many blocks, whatever the number of threads, so that sums keep their bits.
inline constexpr int kDrawBlocks = 8;

inline Eigen::Index block_start(int block, Eigen::Index n_draws) { return n_draws * block / kDrawBlocks; }

}  // namespace gibbous
