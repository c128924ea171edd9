#include "mixed/moves/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "mixed/settings.hpp"

namespace gibbous {

ScalingMove::ScalingMove(BlockState& state)
    : state_(state),
      is_scale_(Eigen::VectorXd::Zero(state.chain.free.size())),
      is_scaled_(Eigen::ArrayXd::Zero(state.x.size())) {
  unsigned predictors = 0;
  for (const auto& member : state.block.members) {
    if (std::ranges::any_of(member.structure().hyperparameters, &Hyperparameter::is_scale))
      predictors |= state.chain.plan.traits.levels_off & 1U << member.predictor;
  }
  for (const auto& member : state.block.members) {
    if ((predictors >> member.predictor & 1) == 0) continue;
    for (int j = member.first_hyper; const Hyperparameter& hyper : member.structure().hyperparameters)
      is_scale_[j++] = hyper.is_scale;
    is_scaled_(member.positions).setOnes();
    dimension_ += member.structure().size() - static_cast<double>(member.structure().constraints.size());
  }
}

bool ScalingMove::is_needed() const {
  const ChainState& chain = state_.chain;
  return chain.moves == Moves::automatic && dimension_ > 0 &&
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
    x_ = (1 + std::expm1(log_factor) * is_scaled_) * state_.x.array();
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
