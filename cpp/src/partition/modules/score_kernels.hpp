// Scores of one item against all clusters, a cluster to a lane. Arrays are padded to whole vectors.
#pragma once

#include "core/simd/dispatch.hpp"
#include "gibbous/partition/modules/predictive_table.hpp"

namespace gibbous {

struct PoweredTable {
  const PredictiveTable* table;
  double power;
};

struct ScoreRequest {
  const PoweredTable *normals, *students;
  int n_normals, n_students;
  const double* log_weights;  ///< the process's, by cluster
  int item;
  int own;  ///< the item's cluster, or -1
  int n_clusters;
  double own_log_weight, new_log_weight;
};

struct ScoreKernels {
  /// Writes the log weights of clusters 0 to n_clusters, the last being new. Returns false if the item is
  /// so much of its own cluster's spread that leaving it out by subtraction is inaccurate.
  bool (*score)(const ScoreRequest& request, double* scores);
  /// An index below `count`, with probability proportional to exp(score), from a uniform variate; or -1 if
  /// the scores make no distribution. It is quickest when the answer is `likely`, which may be -1.
  /// The scores become weights.
  int (*draw)(double* scores, int count, int likely, double uniform);
  /// Turns the scores into weights in proportion to exp(score), and returns their sum.
  double (*exponentiate)(double* scores, int count);
};

GIBBOUS_DECLARE_KERNELS(ScoreKernels, score_kernels)

}  // namespace gibbous
