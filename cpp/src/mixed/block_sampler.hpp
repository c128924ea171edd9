#pragma once

#include <Eigen/Core>
#include <optional>

#include "mixed/block_state.hpp"
#include "mixed/moves/polya_gamma.hpp"
#include "mixed/moves/reallocation.hpp"
#include "mixed/moves/scaling.hpp"
#include "mixed/moves/surrogate.hpp"

namespace gibbous {

/// The moves on one block, and the choice between the two main ones. Warm-up makes that from how far each
/// move goes for its counted work, never from the clock.
class BlockSampler {
 public:
  BlockSampler(int index, ChainState& chain);
  BlockSampler(const BlockSampler&) = delete;

  void sweep(bool tuning);

  WarmupReport::Block report() const;
  void forget_acceptance() { surrogate.trajectories = surrogate.proposals = polya_gamma_.proposals = {}; }

  /// Sets the mix of moves from the tuning sweeps since the last forget_jumps().
  void choose_mix();
  void forget_jumps();
  /// Estimates of the sweeps per effective draw of the slowest parameter, and of a sweep's processor cycles.
  double autocorrelation_time() const { return autocorrelation_time(state.tuning.polya_gamma_share); }
  double work() const { return work(state.tuning.polya_gamma_share); }

  BlockState state;
  SurrogateMove surrogate;
  std::optional<Reallocation> reallocation;

 private:
  void watch(Eigen::ArrayXd& values) const;
  double autocorrelation_time(double polya_gamma_share) const;
  double work(double polya_gamma_share) const;
  double affordable_share(double share) const;

  PolyaGammaMove polya_gamma_;
  ScalingMove scaling_;
  bool may_choose_;

  // What tuning watches, in this order. In the jumps and sweeps, index 1 is the Polya-Gamma move.
  std::vector<int> watched_hypers_;
  int n_watched_border_ = 0, n_watched_sparse_ = 0;
  Eigen::ArrayXd before_, after_, mean_, squares_, squared_jumps_[2];
  double n_sweeps_[2] = {};
};

}  // namespace gibbous
