#include "mixed/moves/whitened_posterior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace gibbous {

WhitenedPosterior::WhitenedPosterior(BlockState& state) : state_(state) {}

void WhitenedPosterior::invalidate(bool surrogate_too) {
  entered_ = false;
  if (surrogate_too || moves()) fitted_ = false;
}

bool WhitenedPosterior::moves_with(int hyper) const {
  return hyper >= std::ssize(state_.chain.plan.hyperparameters) ||
         state_.chain.tuning.predictors.follows(hyper);
}

bool WhitenedPosterior::moves() const {
  return !state_.tuning.own_hypers.groups.empty() ||
         std::ranges::any_of(state_.block.hypers, [&](int j) { return moves_with(j); });
}

void WhitenedPosterior::fit(Fitted& surrogate, const Eigen::VectorXd& free) {
  const ChainState& chain = state_.chain;
  state_.rows.fit(surrogate, free, &surrogate.gram);
  surrogate.log_rest = chain.plan.own.log_prior(free) + chain.response.log_normaliser(surrogate.parameters);
}

bool WhitenedPosterior::enter(Rng* rng) {
  if (entered_) return true;
  const ChainState& chain = state_.chain;
  if (!std::exchange(fitted_, true)) fit(surrogate_, chain.free);
  log_marginal_ = surrogate_.log_rest + state_.factor.factorize(chain, chain.free, surrogate_.gram);
  if (!std::isfinite(log_marginal_)) return false;
  state_.factor.gaussian().whiten(state_.deviation(state_.x), rng, current.z);
  evaluate(current);
  return entered_ = true;
}

void WhitenedPosterior::leave() {
  state_.set_deviation(current.x);
  if (std::exchange(current.has_eta, false)) state_.chain.eta.swap(current.eta);
}

void WhitenedPosterior::evaluate(Point& point, const BlockFactor& factor, Fitted& surrogate,
                                 bool with_residual) {
  factor.gaussian().colour(point.z, point.x);
  point.residual = state_.rows.residual(point.x, surrogate, with_residual, point.eta, point.gradient);
  point.residual += factor.gaussian().add_missed(point.x, point.gradient);
  if (!std::isfinite(point.residual)) point.residual = -std::numeric_limits<double>::infinity();
  point.pulled_back = false;
  point.has_eta = with_residual;
}

void WhitenedPosterior::evaluate(Point& point, bool with_residual) {
  evaluate(point, state_.factor, surrogate_, with_residual);
}

const Eigen::VectorXd& WhitenedPosterior::gradient_in_z(Point& point) {
  if (!point.pulled_back) state_.factor.gaussian().pull_back(point.gradient);
  point.pulled_back = true;
  return point.gradient;
}

double WhitenedPosterior::try_hypers(const Eigen::VectorXd& free) {
  const ChainState& chain = state_.chain;
  refitted_ = false;
  for (int j = 0; j < free.size() && !refitted_; ++j) refitted_ = free[j] != chain.free[j] && moves_with(j);
  if (refitted_) fit(candidate_, free);
  const Fitted& surrogate = refitted_ ? candidate_ : surrogate_;
  candidate_log_marginal_ = surrogate.log_rest + state_.candidate.factorize(chain, free, surrogate.gram);
  if (!std::isfinite(candidate_log_marginal_)) return -std::numeric_limits<double>::infinity();
  proposed.z = current.z;
  evaluate_tried(proposed);
  return (candidate_log_marginal_ - log_marginal_) + (proposed.residual - current.residual);
}

void WhitenedPosterior::evaluate_tried(Point& point) {
  evaluate(point, state_.candidate, refitted_ ? candidate_ : surrogate_, true);
}

void WhitenedPosterior::adopt_hypers() {
  if (refitted_) std::swap(surrogate_, candidate_);
  std::swap(state_.factor, state_.candidate);
  std::swap(current, proposed);
  log_marginal_ = candidate_log_marginal_;
}

}  // namespace gibbous
