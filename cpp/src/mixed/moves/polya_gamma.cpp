#include "mixed/moves/polya_gamma.hpp"

#include <algorithm>
#include <cmath>

#include "mixed/settings.hpp"

namespace gibbous {
namespace {

double row_work(const BlockState& state) {
  return state.block.cost.weights(state.block.n_cells,
                                  static_cast<double>(state.chain.response.n_single_trials()));
}

}  // namespace

PolyaGammaMove::PolyaGammaMove(BlockState& state) : state_(state), noise_(state.x.size()) {
  const double affordable = 1 + kSettings.moves.proposals_work * row_work(state) / state.block.cost.factor;
  n_proposals_ = state.tuning.term_hypers.n_updates(affordable, kSettings.moves.most_weighted_proposals);
}

double PolyaGammaMove::work() const {
  return row_work(state_) +
         state_.block.cost.given_weights(n_proposals_, !state_.tuning.own_hypers.groups.empty());
}

void PolyaGammaMove::sweep(bool tuning) {
  ChainState& chain = state_.chain;
  update_own_parameters(tuning);

  state_.rows.draw_weights(gram_);
  double log_density = state_.factor.factorize(chain, chain.free, gram_);
  if (!std::isfinite(log_density)) return;

  for (int k = 0; k < n_proposals_; ++k) {
    double proposed = 0;
    const auto log_ratio = [&](const Eigen::VectorXd& free) {
      proposed = state_.candidate.factorize(chain, free, gram_);
      return proposed - log_density;
    };
    if (proposals.count(state_.tuning.term_hypers.turn(k).update(chain.free, tuning, chain.rng, log_ratio))) {
      std::swap(state_.factor, state_.candidate);
      log_density = proposed;
    }
  }
  chain.fill_normal(noise_);
  state_.factor.gaussian().colour(noise_, deviation_);
  state_.set_deviation(deviation_);
  state_.rows.predict(deviation_, 1, state_.rows.centre, chain.eta);
}

/// With the weights integrated out, so they must be drawn afresh afterwards.
void PolyaGammaMove::update_own_parameters(bool tuning) {
  ChainState& chain = state_.chain;
  const auto log_density = [&](const Eigen::VectorXd& free) {
    return chain.plan.own.log_prior(free) + state_.rows.log_likelihood(free);
  };
  for (AdaptiveMetropolis& group : state_.tuning.own_hypers.groups) {
    group.update(chain.free, tuning, chain.rng,
                 [&](const Eigen::VectorXd& free) { return log_density(free) - log_density(chain.free); });
  }
}

}  // namespace gibbous
