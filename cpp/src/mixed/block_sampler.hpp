#pragma once

#include <Eigen/Core>
#include <array>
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
  BlockSampler(const Block& block, ChainState& chain, Moves moves);
  BlockSampler(const BlockSampler&) = delete;

  void sweep(bool tuning);

  /// The hyperparameters' proposals; see AdaptiveMetropolis.
  std::array<AdaptiveMetropolis*, 3> proposals();
  /// Sets the mix of moves from the tuning sweeps since the last forget_jumps().
  void choose_mix();
  void forget_jumps();
  /// Estimates of the sweeps per effective draw of the slowest parameter, and of a sweep's processor cycles.
  double autocorrelation_time() const { return autocorrelation_time(polya_gamma_share_); }
  double work() const { return work(polya_gamma_share_); }

  BlockState state;
  SurrogateMove surrogate;
  std::optional<Reallocation> reallocation;

 private:
  void watch(Eigen::ArrayXd& values) const;
  double autocorrelation_time(double polya_gamma_share) const;
  double work(double polya_gamma_share) const;

  PolyaGammaMove polya_gamma_;
  std::optional<ScalingMove> scaling_;
  bool may_choose_;
  double polya_gamma_share_;

  // What tuning watches, in this order. In the jumps and sweeps, index 1 is the Polya-Gamma move.
  std::vector<int> watched_hypers_;
  int n_watched_border_ = 0, n_watched_sparse_ = 0;
  Eigen::ArrayXd before_, after_, mean_, squares_, squared_jumps_[2];
  double n_sweeps_[2] = {};
};

}  // namespace gibbous
