#include "mixed/moves/scaling.hpp"

#include <cmath>

#include "mixed/settings.hpp"

namespace gibbous {

ScalingMove::ScalingMove(BlockState& state)
    : state_(state), is_scale_(Eigen::VectorXd::Zero(state.chain.free.size())) {
  for (const int j : state.block.hypers) is_scale_[j] = state.chain.plan.hyperparameters[j].is_scale;
  for (const auto& member : state.block.members)
    dimension_ += member.structure().size() - static_cast<double>(member.structure().constraints.size());
}

bool ScalingMove::is_needed() const {
  const ChainState& chain = state_.chain;
  return chain.moves == Moves::automatic &&
         chain.plan.traits.levels_off == (~0U >> (32 - chain.plan.traits.n_predictors)) &&
         chain.tuning.predictors.mean_variance() > (state_.tuning.is_slow
                                                        ? kSettings.trends.from_variance
                                                        : kSettings.moves.scaling_from_variance) &&
         state_.tuning.scaling.value() > kSettings.moves.shortest_scaling;
}

void ScalingMove::sweep(bool tuning) {
  ChainState& chain = state_.chain;
  const auto log_posterior = [&](const Eigen::VectorXd& free, const Eigen::VectorXd& x) {
    return state_.candidate.log_prior(free, x) + state_.rows.log_likelihood(free);
  };
  double current = log_posterior(chain.free, state_.x);
  for (int k = 0; k < kSettings.moves.scaling_proposals; ++k) {
    const double log_factor = state_.tuning.scaling.value() * chain.rng.normal();
    const Eigen::VectorXd free = chain.free + log_factor * is_scale_;
    x_ = std::exp(log_factor) * state_.x;
    eta_.swap(chain.eta);
    state_.predict(x_);
    const double proposed = log_posterior(free, x_), log_ratio = proposed - current + dimension_ * log_factor;
    if (tuning) state_.tuning.scaling.learn(acceptance_probability(log_ratio));
    if (chain.rng.accept(log_ratio)) {
      chain.free = free;
      state_.x.swap(x_);
      current = proposed;
    } else {
      eta_.swap(chain.eta);
    }
  }
}

}  // namespace gibbous
