#include "mixed/moves/scaling.hpp"

#include <cmath>

namespace gibbous {
namespace {

constexpr double kSeparatedVariance = 4;
constexpr double kShortestStep = 0.02;  // shorter ones mean that some counts pin the factor
constexpr int kProposals = 3;

}  // namespace

ScalingMove::ScalingMove(BlockState& state)
    : state_(state), is_scale_(Eigen::VectorXd::Zero(state.chain.free.size())) {
  for (const int j : state.hypers) is_scale_[j] = state.chain.plan.hyperparameters[j].is_scale;
  for (const auto& member : state.block.members)
    dimension_ += member.structure().size() - static_cast<double>(member.structure().constraints.size());
}

bool ScalingMove::is_needed() const {
  const ChainState& chain = state_.chain;
  return chain.response.family() == Family::binomial &&
         chain.eta_summary.mean_variance() > kSeparatedVariance && step_.value() > kShortestStep;
}

void ScalingMove::sweep(bool tuning) {
  ChainState& chain = state_.chain;
  const auto log_posterior = [&](const Eigen::VectorXd& free, const Eigen::VectorXd& x) {
    return state_.candidate.log_prior(free, x) + state_.rows.log_likelihood(1);
  };
  double current = log_posterior(chain.free, state_.x);
  for (int k = 0; k < kProposals; ++k) {
    const double log_factor = step_.value() * chain.rng.normal();
    const Eigen::VectorXd free = chain.free + log_factor * is_scale_;
    x_ = std::exp(log_factor) * state_.x;
    eta_.swap(chain.eta);
    state_.rows.predict(x_, 1, state_.rows.rest, chain.eta);
    const double proposed = log_posterior(free, x_), log_ratio = proposed - current + dimension_ * log_factor;
    if (tuning) step_.learn(acceptance_probability(log_ratio));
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
