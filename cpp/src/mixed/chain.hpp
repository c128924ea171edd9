// One chain of a mixed model. A sweep updates each block in turn, given the others.
#pragma once

#include <Eigen/Core>
#include <deque>

#include "gibbous/mixed/model.hpp"
#include "mixed/block_sampler.hpp"
#include "mixed/chain_state.hpp"

namespace gibbous {

class MixedChain {
 public:
  /// Its values start at zero; find_start() gives it somewhere better. `plan` and `response` must outlive it.
  MixedChain(const Plan& plan, const Response& response, Moves moves, Rng rng, Workers& workers);
  MixedChain(const MixedChain&) = delete;

  void sweep(bool tuning);
  /// As many sweeps as warm-up found worth making between two draws.
  void step();

  void read_state(MixedState& state) const;
  void set_state(const MixedState& state);
  /// Goes on from where another chain of this model was, with its packed tuning.
  void resume(const MixedState& state, std::span<const double> tuning);
  /// Call this after the Response or the tuning has changed.
  void refresh();

  /// Writes the reported parameters; `state` is left holding the state.
  void report(MixedState& state, double* parameters) const;
  /// What the reported first predictor and cuts have beyond the sampler's; see Traits::cuts_at_means.
  double level_at_means(const MixedState& state) const;
  WarmupReport warmup_report() const;

  /// Hands each block the predictors and the shared values that the one before it left.
  template <class Visit>
  void for_each_block(Visit&& visit) {
    if (blocks.size() == 1) return visit(blocks.front());
    for (auto& block : blocks) {
      block.state.shared() = shared_;
      block.state.find_centre();
      block.surrogate.posterior.invalidate_centre();
      visit(block);
      shared_ = block.state.shared();
    }
  }

  ChainState state;
  std::deque<BlockSampler> blocks;

 private:
  Eigen::VectorXd shared_;  // the values that are in every block, as the last block left them
};

}  // namespace gibbous
