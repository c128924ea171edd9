#include "mixed/moves/whitened_posterior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace gibbous {

void WhitenedPosterior::Point::complete(Stage reached, bool with_eta) {
  if (!std::isfinite(residual)) residual = -std::numeric_limits<double>::infinity();
  stage = reached, has_eta = with_eta;
}

WhitenedPosterior::WhitenedPosterior(BlockState& state) : state_(state) {}

void WhitenedPosterior::invalidate(bool surrogate_too) {
  entered_ = false;
  if (surrogate_too) fitted_ = false;
}

void WhitenedPosterior::invalidate_centre() { entered_ = centred_ = false; }

bool WhitenedPosterior::serves(const Fitted& surrogate, const Eigen::VectorXd& free) const {
  for (int j = 0; j < free.size(); ++j) {
    if (free[j] != surrogate.free[j] && moves_with(j)) return false;
  }
  return true;
}

bool WhitenedPosterior::moves_with(int hyper) const {
  return hyper >= std::ssize(state_.chain.plan.hyperparameters) ||
         state_.chain.tuning.predictors.follows(hyper);
}

bool WhitenedPosterior::moves() const {
  return !state_.tuning.own_hypers.groups.empty() ||
         std::ranges::any_of(state_.block.hypers, [&](int j) { return moves_with(j); });
}

bool WhitenedPosterior::reuses_spread() const {
  const Tuning& tuning = state_.chain.tuning;
  return tuning.steady_spread_at.size() > 0 && tuning.predictors.has_spread() && !state_.is_vague();
}

void WhitenedPosterior::fit(Fitted& surrogate, const Eigen::VectorXd& free) {
  const ChainState& chain = state_.chain;
  state_.rows.fit(surrogate, free, &surrogate.gram, reuses_spread() ? &spread_effect_ : nullptr);
  surrogate.free = free;
  if (chain.plan.blocks.size() > 1) surrogate.centre = state_.rows.centre;
  surrogate.log_rest = chain.plan.own.log_prior(free) + chain.response.log_normaliser(surrogate.parameters);
}

bool WhitenedPosterior::enter(Rng* rng) {
  if (entered_) return true;
  const ChainState& chain = state_.chain;
  if (!fitted_ && reuses_spread())
    state_.rows.measure_spread_effect(spread_effect_, chain.tuning.steady_spread_at);
  if (!fitted_ || !serves(surrogate_, chain.free)) {
    fit(surrogate_, chain.free);
  } else if (!centred_) {
    state_.rows.recentre(surrogate_, surrogate_.centre, surrogate_.gram);
    surrogate_.centre = state_.rows.centre;
  }
  fitted_ = centred_ = true;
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

void WhitenedPosterior::evaluate(Point& point, const BlockFactor& factor, Fitted& surrogate) {
  factor.gaussian().colour(point.z, point.x);
  point.residual = state_.rows.residual(point.x, surrogate, point.eta, point.slopes);
  if (state_.block.pattern.screened())
    point.residual += factor.gaussian().add_missed(point.x, point.missed.setZero(point.x.size()));
  point.complete(Point::Stage::cells, true);
}

void WhitenedPosterior::evaluate_with_gradient(Point& point, bool with_residual) {
  const ConstrainedGaussian& gaussian = state_.factor.gaussian();
  gaussian.colour(point.z, point.x);
  point.residual = state_.rows.residual_and_gradient(point.x, surrogate_,
                                                     with_residual ? &point.eta : nullptr, point.gradient);
  point.residual += gaussian.add_missed(point.x, point.gradient);
  point.complete(Point::Stage::x, with_residual);
}

const Eigen::VectorXd& WhitenedPosterior::gradient_in_z(Point& point) {
  if (point.stage == Point::Stage::cells) {
    state_.rows.transpose(point.slopes, point.gradient);
    if (state_.block.pattern.screened()) point.gradient += point.missed;
  }
  if (std::exchange(point.stage, Point::Stage::z) != Point::Stage::z)
    state_.factor.gaussian().pull_back(point.gradient);
  return point.gradient;
}

double WhitenedPosterior::try_hypers(const Eigen::VectorXd& free) {
  const ChainState& chain = state_.chain;
  refitted_ = !serves(surrogate_, free);
  if (refitted_) fit(candidate_, free);
  const Fitted& surrogate = refitted_ ? candidate_ : surrogate_;
  candidate_log_marginal_ = surrogate.log_rest + state_.candidate.factorize(chain, free, surrogate.gram);
  if (!std::isfinite(candidate_log_marginal_)) return -std::numeric_limits<double>::infinity();
  proposed.z = current.z;
  evaluate_tried(proposed);
  return (candidate_log_marginal_ - log_marginal_) + (proposed.residual - current.residual);
}

void WhitenedPosterior::evaluate_tried(Point& point) {
  evaluate(point, state_.candidate, refitted_ ? candidate_ : surrogate_);
}

void WhitenedPosterior::adopt_hypers() {
  if (refitted_) std::swap(surrogate_, candidate_);
  std::swap(state_.factor, state_.candidate);
  std::swap(current, proposed);
  log_marginal_ = candidate_log_marginal_;
}

}  // namespace gibbous
