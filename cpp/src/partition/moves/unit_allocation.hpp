// Moves units between the clusters of a partition term. A cluster's effect cannot be integrated out of a
// general likelihood, so the moves either try candidate effects on the exact likelihood (Neal 2000, algorithm
// 8), or first make the likelihood Gaussian with Polya-Gamma weights (Polson, Scott and Windle 2013).
#pragma once

#include "gibbous/partition/term.hpp"
#include "partition/modules/effect.hpp"
#include "partition/moves/moves.hpp"

namespace gibbous {

/// One chain's clusters of a PartitionTerm's units.
class UnitAllocation final : public Allocation, Data::Follower {
 public:
  UnitAllocation(const ClonedModel& prior, const Process& process, UnitMoves moves, Rng& rng);

  std::span<const int> labels() const override;
  void set_labels(std::span<const int> labels) override;
  void update(UnitLikelihood& likelihood, std::span<const double> hyper, std::span<double> effects,
              bool warming_up, Rng& rng) override;
  void report(std::span<double> summaries) const override;

 private:
  void on_cluster_removed(int label, int last) override { effects_[label] = effects_[last]; }
  bool can_rebuild() const override { return true; }

  void update_given_weights(UnitLikelihood& likelihood, double sigma, bool trial, Rng& rng);
  void update_unit(int unit, UnitLikelihood& likelihood, double sigma, Rng& rng);
  void split_or_merge(UnitLikelihood& likelihood, Rng& rng);

  ClonedModel model_;
  Data& data_ = model_.data;
  EffectModule response_{data_};
  Scorer prior_, collapsed_;  // without and with the response
  SplitMerge split_merge_;
  const UnitMoves moves_;
  bool use_weights_, latent_is_stale_ = true;
  double approximate_information_ = 0;
  std::int64_t warmup_updates_ = 0;
  std::vector<double> effects_;  // by cluster, with room for candidates
  std::vector<double> precision_, linear_, scratch_;
  const Workers uncancelled_;
};

}  // namespace gibbous
