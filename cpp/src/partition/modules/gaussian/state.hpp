#pragma once

#include <deque>

#include "gibbous/partition/modules/gaussian.hpp"
#include "partition/modules/gaussian/item_scales.hpp"

namespace gibbous {

/// The parameters that clusters share, apart from the bends, which the rows hold.
struct SharedGaussian {
  double pooling, independence, tails;
  Eigen::VectorXd spreads;       ///< B, by given column
  Eigen::VectorXd coefficients;  ///< by given column; 0 unless one column is modelled
  Eigen::MatrixXd C;
};

/// A GaussianModule's numbers, and the updates of its parameters. Between calls `clusters` is current.
struct GaussianModule::State {
  State(const Data& data_, GaussianRows rows_, const GaussianPrior& prior_, SharedGaussian shared_);

  int n_modelled() const { return rows.shape.width - rows.shape.n_given; }
  double nu() const { return n_modelled() + 1 + shared.pooling; }
  double scale_factor() const { return nu() - 0.5 * n_modelled(); }
  bool has_heavy_tails() const { return shared.tails < HUGE_VAL; }
  /// The tails' degrees of freedom. At the cap a t is normal to six digits, and its constant is as accurate.
  double freedom() const { return std::min(shared.tails + 2, 1e8); }
  const int* labels() const { return data.get_allocations().data(); }

  /// Passes on a change in `shared`, and returns the sum of the clusters' log marginals.
  double apply_prior();
  /// Passes on any change.
  void recount();

  /// Further steps for the pooling and C, which hold each other back but need no pass over the items. It
  /// leaves `clusters` to the next call.
  void resample_pooled(Rng& rng);
  /// Metropolis steps for the pooling, the spreads and the bends, with the clusters' parameters integrated
  /// out.
  void resample_collapsed(Rng& rng);
  /// Draws the parameters of the clusters below `count`. The next three are given those, and leave `clusters`
  /// stale.
  void draw_clusters(int count, Rng& rng);
  void resample_scale_matrix(Rng& rng);
  void resample_item_scales(bool with_tails, Rng& rng);
  auto drawn(int cluster) {
    return draws.block(0, cluster * rows.shape.width, n_modelled(), rows.shape.width);
  }

  const Data& data;
  const GaussianPrior prior;
  GaussianRows rows;
  SharedGaussian shared;
  double cost = prior.cost;  ///< less during warm-up
  ClusterGrams clusters{rows}, drafts{rows};
  ItemScales item_scales{rows, clusters, shared.tails, data};
  /// Side by side, a d x width matrix for each cluster that takes a row to standard normals; columns are
  /// padded.
  Eigen::MatrixXd draws;
  bool bends_last = true;  ///< false keeps the last column straight
  bool has_resumed = false;

  std::deque<Eigen::VectorXd> past_bends;  ///< from warm-up
  std::int64_t n_tunings = 0;

 private:
  void bend_each(double& current, Rng& rng);
  void bend_together(double current, Rng& rng);

  Eigen::MatrixXd prior_matrix_, one_draw_;
  Eigen::ArrayXd distances_, work_;
};

}  // namespace gibbous
