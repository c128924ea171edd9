// Markov moves on a partition. Each leaves the Scorer's posterior invariant, and needs every item assigned.
// Gibbs updates settle the borders between clusters; splits and merges change how many there are.
#pragma once

#include "gibbous/core/workers.hpp"
#include "partition/moves/scorer.hpp"

namespace gibbous {

/// Redraws one item's cluster given all the others (Neal 2000, algorithm 3). The item may be unassigned.
void gibbs_update(Scorer& scorer, int item, Rng& rng);
void gibbs_scan(Scorer& scorer, Rng& rng, const Workers& workers);

/// Unassigns the item and releases its missing values, if a module samples any. It must then be assigned
/// again.
bool release_gaps(Scorer& scorer, int item, Rng& rng);

/// Starts a few clusters from random items, and lets the rest join in random order. Modules that learn the
/// clusters' size from the partition need this: from a random one they would learn that there is only one.
void grow_clusters(Scorer& scorer, Rng& rng, const Workers& workers);

/// A random partition into a random number of clusters, up to twenty.
Eigen::VectorXi dispersed_allocations(int n_items, Rng& rng);

/// The sequentially allocated split-merge move (Dahl and Newcomb 2022).
class SplitMerge {
 public:
  /// See PartitionOptions for `effort`.
  explicit SplitMerge(double effort = 1) : effort_(effort) {}

  /// How many proposals go with a Gibbs scan, so that the two share the work about evenly. It is fixed
  /// between calls to tune(), each of which averages in the current clusters' sizes.
  int n_proposals() const { return n_proposals_; }
  void tune(const Scorer& scorer);
  /// Tunes a chain that starts, from proposals that it does not take.
  void rehearse(Scorer& scorer, Rng& rng, const Workers& workers);

  /// Picks two items, and proposes to split their cluster between them or to merge their two clusters.
  void propose(Scorer& scorer, Rng& rng, const Workers& workers);

  /// A second test of a move that has passed the first. It gets the clusters' items, the anchors first, and
  /// the side of the split that each is on.
  using Confirm = std::function<bool(std::span<const int> items, std::span<const int> sides, bool splitting)>;
  static std::array<int, 2> pick_anchors(int n_items, Rng& rng);
  void propose(Scorer& scorer, std::array<int, 2> anchors, Rng& rng, const Workers& workers,
               const Confirm& confirm);

 private:
  template <class Drafts>
  void run(Scorer& scorer, int first, int second, Rng& rng, const Workers& workers, const Confirm& confirm);

  double effort_;
  double work_ = 0;                    // of a proposal, in items allocated
  double n_made_ = 0, n_carried_ = 0;  // proposals since tune(), and items whose variables they carried
  int n_proposals_ = 1;
  std::vector<int> items_, sides_;  // the two anchors first
};

}  // namespace gibbous
