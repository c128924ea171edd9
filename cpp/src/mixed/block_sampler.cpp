#include "mixed/block_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "mixed/settings.hpp"

namespace gibbous {

BlockSampler::BlockSampler(int index, ChainState& chain)
    : state(index, chain),
      surrogate(state),
      polya_gamma_(state),
      scaling_(state),
      may_choose_(chain.moves == Moves::automatic && chain.plan.can_weigh(state.block)),
      watched_hypers_(chain.plan.hypers_of(state.block)) {
  const Block& block = state.block;
  for (const auto& member : block.members) {
    if (member.term->has_allocation()) {
      reallocation.emplace(state, member);
    } else {
      n_watched_sparse_ += member.structure().n_sparse;
    }
  }
  // Where blocks share the fixed effects, no one block's jumps show how those mix.
  n_watched_border_ = block.pattern.n_border() - (chain.plan.blocks.size() > 1 ? chain.plan.n_shared : 0);
  before_.resize(std::ssize(watched_hypers_) + n_watched_border_ + n_watched_sparse_);
  after_.resize(before_.size());
  forget_jumps();
  if (may_choose_) state.tuning.polya_gamma_share = affordable_share(0.5);
}

void BlockSampler::watch(Eigen::ArrayXd& values) const {
  double* out = values.data();
  for (const int j : watched_hypers_) *out++ = state.chain.free[j];
  out = std::copy_n(state.x.data() + state.x.size() - n_watched_border_, n_watched_border_, out);
  std::copy_n(state.x.data(), n_watched_sparse_, out);
}

void BlockSampler::sweep(bool tuning) {
  if (reallocation) {
    reallocation->update(tuning);
    surrogate.posterior.invalidate(true);
  }
  if (scaling_.is_needed() && scaling_.sweep(tuning)) surrogate.posterior.invalidate(false);
  if (tuning) watch(before_);
  const bool weights = state.chain.rng.uniform() < state.tuning.polya_gamma_share;
  if (weights) {
    polya_gamma_.sweep(tuning);
    surrogate.posterior.invalidate(false);
  } else {
    surrogate.sweep(tuning);
  }
  if (!tuning) return;
  watch(after_);
  squared_jumps_[weights] += (after_ - before_).square();
  ++n_sweeps_[weights];
  const double n = n_sweeps_[0] + n_sweeps_[1];
  squares_ += (after_ - mean_).square() * ((n - 1) / n);
  mean_ += (after_ - mean_) / n;
}

WarmupReport::Block BlockSampler::report() const {
  std::vector<std::string> terms;
  for (const auto& member : state.block.members) {
    if (std::ranges::count(terms, member.term->name()) == 0) terms.push_back(member.term->name());
  }
  Acceptance proposals = surrogate.proposals;
  proposals += polya_gamma_.proposals;
  return {terms,
          state.block.pattern.screened(),
          scaling_.is_needed(),
          state.tuning.polya_gamma_share,
          state.tuning.angle.value(),
          surrogate.trajectories.rate(),
          proposals.rate()};
}

void BlockSampler::forget_jumps() {
  mean_ = squares_ = squared_jumps_[0] = squared_jumps_[1] = Eigen::ArrayXd::Zero(before_.size());
  n_sweeps_[0] = n_sweeps_[1] = 0;
}

/// For a first-order autoregression it is 4 variance / E[jump^2] - 1.
double BlockSampler::autocorrelation_time(double polya_gamma_share) const {
  const Eigen::ArrayXd squared_jump =
      squared_jumps_[0] * ((1 - polya_gamma_share) / std::max(n_sweeps_[0], 1.)) +
      squared_jumps_[1] * (polya_gamma_share / std::max(n_sweeps_[1], 1.));
  const double n = std::max(n_sweeps_[0] + n_sweeps_[1], 1.);
  Eigen::ArrayXd ratio = 4 / n * squares_ / (squared_jump + 1e-300);
  // The largest of many noisy estimates is too large by about this much.
  ratio.tail(n_watched_sparse_) /= 1 + std::sqrt(2 * std::log1p(n_watched_sparse_) / n);
  return ratio.size() > 0 ? std::max(1., ratio.maxCoeff() - 1) : 1;
}

double BlockSampler::work(double polya_gamma_share) const {
  // The surrogate move starts afresh after the other move, or after another block.
  const double afresh = state.chain.plan.blocks.size() > 1 || reallocation ? 1 : polya_gamma_share;
  return polya_gamma_share * polya_gamma_.work() +
         (1 - polya_gamma_share) * (surrogate.work() + afresh * surrogate.proposal_work());
}

/// The share of Polya-Gamma moves, at most `share`, that keeps them to about twice that share of the work.
double BlockSampler::affordable_share(double share) const {
  return share * std::min(1., 2 * surrogate.work() / (polya_gamma_.work() + surrogate.proposal_work()));
}

void BlockSampler::choose_mix() {
  constexpr double kLeastShare = kSettings.moves.least_share;
  if (!may_choose_) return;
  double& chosen = state.tuning.polya_gamma_share;
  const double least = affordable_share(kLeastShare);
  if (state.is_faint() && state.is_vague()) {
    chosen = affordable_share(kSettings.vagueness.faint_share);
  } else if (std::min(n_sweeps_[0], n_sweeps_[1]) >= kSettings.warmup.fewest_trials) {
    // Jumps flatter the Polya-Gamma move, which jitters about a slow drift of its weights.
    const auto cost = [&](double share) {
      return autocorrelation_time(share) * work(share) * (1 + kSettings.warmup.drift * share * share);
    };
    chosen = std::ranges::min({least, 0.5, 1 - kLeastShare}, {}, cost);
  } else if (autocorrelation_time(0) * work(0) < work(1)) {
    chosen = least;  // even independent draws would not repay it
  } else {
    return;
  }
  may_choose_ = false;
}

}  // namespace gibbous
