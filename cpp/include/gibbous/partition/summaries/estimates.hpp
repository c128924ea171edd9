// Summaries of sampled partitions. Cluster 2 of one draw is not cluster 2 of the next, so labels cannot be
// averaged. These look only at who is with whom: a point estimate is the partition nearest on average to the
// draws, by a loss that ignores numbering (Wade and Ghahramani 2018).
#pragma once

#include "gibbous/core/workers.hpp"
#include "gibbous/partition/labels.hpp"

namespace gibbous {

enum class PartitionLoss {
  vi,      ///< variation of information, in bits
  binder,  ///< the number of pairs on which two partitions disagree, times 2 / n^2
};

struct SearchOptions {
  PartitionLoss loss = PartitionLoss::vi;
  int n_starts = 8;
  /// 0 means twice the most clusters in any draw, and at least 16.
  int max_clusters = 0;
  std::uint64_t seed = 0;
};

/// The partition of least posterior expected loss that a greedy search from several starts finds, with the
/// largest cluster first. It works on contingency tables against the draws, never on pairs of items.
Eigen::VectorXi point_estimate(const LabelView& draws, const SearchOptions& options, Workers& workers);

/// The loss of `estimate` against each draw.
Eigen::VectorXd losses(const LabelView& draws, const Eigen::VectorXi& estimate, PartitionLoss loss,
                       Workers& workers);
/// The mean loss of `estimate` against the draws.
double expected_loss(const LabelView& draws, const Eigen::VectorXi& estimate, PartitionLoss loss,
                     Workers& workers);

/// For each pair of items, the share of draws that have them together.
DrawMatrix<double> coclustering(const LabelView& draws, Workers& workers);

/// Row i is where a random companion of item i, in a random draw, lies among the clusters of `reference`.
/// The last column is the share of draws in which the item is alone. Rows sum to 1.
DrawMatrix<double> membership(const LabelView& draws, const Eigen::VectorXi& reference, Workers& workers);

}  // namespace gibbous
