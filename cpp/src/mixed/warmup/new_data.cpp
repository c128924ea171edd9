#include "mixed/warmup/new_data.hpp"

#include "mixed/settings.hpp"
#include "mixed/warmup/mode_search.hpp"

namespace gibbous {

FrozenTuning::FrozenTuning(MixedChain& chain) : tuning_(chain.state.tuning) {
  MixedState current;
  chain.read_state(current);
  ModeSearch(chain).climb_values();
  chain.read_state(mode_);
  mode_eta_ = chain.state.eta;
  chain.state.tuning = tuning_;
  chain.set_state(current);
}

void FrozenTuning::carry_over(MixedChain& chain) const {
  constexpr const auto& kNewData = kSettings.new_data;
  ChainState& state = chain.state;
  MixedState current;
  chain.read_state(current);
  state.tuning = tuning_;
  chain.set_state(mode_);
  state.tuning.predictors.move_to(mode_eta_, state.level());

  ModeSearch search(chain);
  if (search.climb_values() < kNewData.far_gain + kNewData.far_gain_per_value * state.plan.n_latent) {
    state.tuning.predictors = tuning_.predictors;
    state.tuning.predictors.shift(state.eta - mode_eta_);
    state.radial_sweeps = 1;
  } else {
    search.climb();
    search.shape_proposals();
    for (BlockTuning& block : state.tuning.blocks) block.angle.cap(kSettings.moves.first_angle);
    state.radial_sweeps = kNewData.radial_sweeps;
  }
  chain.set_state(current);
}

}  // namespace gibbous
