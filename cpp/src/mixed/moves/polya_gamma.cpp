#include "mixed/moves/polya_gamma.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {
namespace {

double row_work(const BlockState& state) {
  return state.chain.response.polya_gamma_work() + state.block.gram_work();
}

}  // namespace

PolyaGammaMove::PolyaGammaMove(BlockState& state)
    : term_updates(state.hypers),
      size_updates(
          std::vector<int>(state.chain.has_size() ? 1 : 0, static_cast<int>(state.chain.free.size()) - 1)),
      state_(state),
      noise_(state.x.size()) {
  const double affordable = 1 + 0.5 * row_work(state) / state.block.factor_work();
  n_proposals_ = static_cast<int>(std::min(affordable, 3. * term_updates.dimension()));
}

double PolyaGammaMove::work() const {
  const Block& block = state_.block;
  return row_work(state_) + (1 + n_proposals_) * block.factor_work() + block.pattern.solve_work() +
         (state_.chain.has_size() ? 2.3 : 0.3) * block.likelihood_work();
}

void PolyaGammaMove::sweep(bool tuning) {
  ChainState& chain = state_.chain;
  if (chain.has_size()) update_size(tuning);

  const CellCounts counts = chain.response.counts(chain.size(chain.free));
  state_.rows.sum_gram(gram_, [&](Chunk chunk, double* weight, double* linear) {
    draw_weights(slice(counts, chunk.begin, chunk.n), chain.eta.data() + chunk.begin,
                 state_.rows.stream(chunk), weight, linear);
  });
  double log_density = state_.factor.factorize(chain, chain.free, gram_);
  if (!std::isfinite(log_density)) return;

  for (int k = 0; k < n_proposals_; ++k) {
    double proposed = 0;
    const auto log_ratio = [&](const Eigen::VectorXd& free) {
      proposed = state_.candidate.factorize(chain, free, gram_);
      return proposed - log_density;
    };
    if (term_updates.update(chain.free, tuning, chain.rng, log_ratio)) {
      std::swap(state_.factor, state_.candidate);
      log_density = proposed;
    }
  }
  chain.fill_normal(noise_);
  state_.factor.gaussian().colour(noise_, state_.x);
  state_.rows.predict(state_.x, 1, state_.rows.rest, chain.eta);
}

/// With the weights integrated out, so they must be drawn afresh afterwards.
void PolyaGammaMove::update_size(bool tuning) {
  ChainState& chain = state_.chain;
  const auto log_density = [&](const Eigen::VectorXd& free) {
    return chain.size_log_prior(free) + state_.rows.log_likelihood(chain.size(free));
  };
  size_updates.update(chain.free, tuning, chain.rng, [&](const Eigen::VectorXd& free) {
    return log_density(free) - log_density(chain.free);
  });
}

}  // namespace gibbous
