// Vector loops that treat several items at once, an item to a lane.
#pragma once

#include "partition/modules/score_kernels.hpp"

namespace gibbous {

/// Consecutive items of a Gibbs scan, with their weights for every cluster.
struct ItemBatch {
  static constexpr int kSize = kMaxLanes;
  /// The choice of an item whose weights could be inaccurate.
  static constexpr int kUnsure = -1;

  const PoweredTable* tables;
  int n_tables, n_clusters;
  /// The process's log weights, by cluster from 0 to n_clusters: for an item from outside, and for a member.
  const double *log_joining, *log_staying;
  double* values;   ///< kSize for each table
  double* weights;  ///< kSize for each cluster
  double own[kSize], uniforms[kSize];
  double top[kSize];         ///< the score that has weight 1
  double least_base[kSize];  ///< the least argument of a logarithm, which is small after cancellation
  double chosen[kSize];
};

/// Items that a split deals to two drafts, all by the drafts' predictives as they were before the first.
struct Deal {
  const PoweredTable* tables;
  int n_tables;
  const int* items;
  int count;
  double log_prior_odds;  ///< of the second draft
  /// One for each item, padded to whole vectors. An item goes to the second draft if its uniform is below the
  /// probability of that, so -1 and 2 force the choice. They become the choices, 0 or 1.
  double* uniforms;
};

struct BatchKernels {
  /// Works out all weights, and each item's choice.
  void (*choose)(ItemBatch& batch);
  /// The same, where only two clusters have changed.
  void (*choose_again)(ItemBatch& batch, int first, int second);
  /// Returns the log probability of the choices.
  double (*deal)(const Deal& deal);
};

GIBBOUS_DECLARE_KERNELS(BatchKernels, batch_kernels)

}  // namespace gibbous
