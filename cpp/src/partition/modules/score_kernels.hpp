// Scores of one item against all clusters, a cluster to a lane. Arrays are padded to whole vectors.
#pragma once

#include "core/simd/dispatch.hpp"
#include "gibbous/partition/modules/predictive_table.hpp"

namespace gibbous {

/// Where leaving a member out of its cluster takes the logarithm of less than this, subtraction has cost too
/// many digits.
inline constexpr double kLeastAccurateBase = 1e-4;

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

/// Where a module's gains go.
struct GainTarget {
  double* scores;
  int count, own;
  double own_gain, power;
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

  /// The next two add power * gain[k] to each of `count` scores. At the item's own cluster, which may be -1,
  /// the gain is `own_gain`. Here gain[k] = first[k] - second[k], or first[k] if `second` is null.
  void (*add_differences)(const double* first, const double* second, const GainTarget& target);
  /// Here it is the gain of an item whose log likelihood in its cluster's effect e, which is N(0, variance),
  /// is linear * e - precision * e^2 / 2. The arrays hold the clusters' sums of those two.
  void (*add_effect_gains)(const double* precisions, const double* linears, double precision, double linear,
                           double variance, const GainTarget& target);
};

GIBBOUS_DECLARE_KERNELS(ScoreKernels, score_kernels)

}  // namespace gibbous
