#include "mixed/moves/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "mixed/settings.hpp"

namespace gibbous {

ScalingMove::ScalingMove(BlockState& state)
    : state_(state),
      is_scale_(Eigen::VectorXd::Zero(state.chain.free.size())),
      is_scaled_(Eigen::ArrayXd::Zero(state.x.size())) {
  for (const auto& member : state.block.members) {
    if (std::ranges::any_of(member.structure().hyperparameters, &Hyperparameter::is_scale))
      predictors_ |= state.chain.plan.traits.levels_off & 1U << member.predictor;
  }
  for (const auto& member : state.block.members) {
    if ((predictors_ >> member.predictor & 1) == 0) continue;
    for (int j = member.first_hyper; const Hyperparameter& hyper : member.structure().hyperparameters)
      is_scale_[j++] = hyper.is_scale;
    is_scaled_(member.positions).setOnes();
    dimension_ += member.structure().size() - static_cast<double>(member.structure().constraints.size());
  }
}

bool ScalingMove::is_needed() const {
  const ChainState& chain = state_.chain;
  return chain.moves == Moves::automatic && dimension_ > 0 && state_.is_vague() &&
         state_.tuning.scaling.value() > kSettings.moves.shortest_scaling;
}

double ScalingMove::chance() const {
  const ChainState& chain = state_.chain;
  const double ratio = chain.tuning.predictors.mean_square_from(chain.eta, chain.level(), predictors_) /
                       kSettings.moves.scaling_even_at;
  return 1 - (1 - kSettings.moves.least_share) / (1 + ratio * ratio);
}

bool ScalingMove::sweep(bool tuning) {
  ChainState& chain = state_.chain;
  if (chain.rng.uniform() >= chance()) return false;
  const std::span priors = state_.factor.priors();
  for (TermPrior& prior : priors) prior.hold(state_.x);
  const auto log_posterior = [&](const Eigen::VectorXd& free, double log_stretch) {  // of the values held
    double total = state_.rows.log_likelihood(free) + std::log(chance());
    for (std::size_t k = 0; k < priors.size(); ++k) {
      if ((predictors_ >> state_.block.members[k].predictor & 1) == 0) continue;
      total += priors[k].update(free);
      if (std::isfinite(total)) total -= std::exp(2 * log_stretch) * priors[k].form() / 2;
    }
    return std::isfinite(total) ? total : -HUGE_VAL;
  };
  double log_stretch = 0, current = log_posterior(chain.free, 0);
  for (int k = 0; k < kSettings.moves.scaling_proposals; ++k) {
    const double log_factor = state_.tuning.scaling.value() * chain.rng.normal();
    const Eigen::VectorXd free = chain.free + log_factor * is_scale_;
    x_ = (1 + std::expm1(log_factor) * is_scaled_) * state_.x.array();
    eta_.swap(chain.eta);
    state_.predict(x_);
    const double proposed = log_posterior(free, log_stretch + log_factor),
                 log_ratio = proposed - current + dimension_ * log_factor;
    if (tuning) state_.tuning.scaling.learn(acceptance_probability(log_ratio));
    if (chain.rng.accept(log_ratio)) {
      chain.free = free;
      state_.x.swap(x_);
      current = proposed;
      log_stretch += log_factor;
    } else {
      eta_.swap(chain.eta);
    }
  }
  return true;
}

}  // namespace gibbous
