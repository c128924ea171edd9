#include "mixed/chain.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/checks.hpp"
#include "gibbous/mcmc/diagnostics.hpp"
#include "mixed/warmup/mode_search.hpp"
#include "mixed/warmup/trends.hpp"

namespace gibbous {
namespace {

constexpr int kMostSearchRounds = 15;
constexpr int kMostNewtonSteps = 30;

// Warm-up refits the surrogate and the proposals when these shares of it have passed.
constexpr double kWindowEnds[] = {0.05, 0.1, 0.2, 0.35, 0.6, 1};
constexpr double kJumpsFrom = 0.2;
constexpr double kMixChosenAt = 0.35;
constexpr double kLooseVariance = 0.4;  // of the predictors, above which trends repay their cost
constexpr int kShortestWindow = 10;
constexpr std::int64_t kMostRemembered = 1000;

Eigen::VectorXd random_hypers(const Plan& plan, Rng& rng) {
  Eigen::VectorXd free(plan.hyperparameters.size());
  for (Eigen::Index j = 0; j < free.size(); ++j) {
    const auto& [name, prior, typical, is_scale] = plan.hyperparameters[j];
    free[j] = prior.free_near(prior.constrain(prior.free_near(typical) + 2 * rng.uniform() - 1));
  }
  return free;
}

/// Each puts its hyperparameter on the scale of a standard deviation: sigma, the root of a range (to which a
/// rough field's sigma is tied), the angle whose sine is the root of a share, or 1 / sqrt(r).
std::vector<Warp> choose_warps(const ChainState& chain) {
  std::vector<Warp> warps;
  for (const auto& hyperparameter : chain.plan.hyperparameters) {
    const Prior::Map map = hyperparameter.prior.map();
    warps.push_back(map == Prior::Map::logistic ? Warp::both_tails()
                                                : Warp::one_tail(map == Prior::Map::log ? 0.5 : 1));
  }
  if (chain.has_size()) warps.back() = Warp::one_tail(-0.5);
  return warps;
}

}  // namespace

MixedChain::MixedChain(const Plan& plan, const Response& response, Moves moves, Rng rng, Workers& workers)
    : chain_(plan, response, rng, workers), shared_(Eigen::VectorXd::Zero(plan.n_shared)) {
  chain_.free = random_hypers(plan, chain_.rng);
  for (const auto& block : plan.blocks) blocks_.emplace_back(*block, chain_, moves);
  find_start();
}

/// Hands each block the predictor and the fixed effects that the one before it left.
template <class Visit>
void MixedChain::for_each_block(Visit&& visit) {
  if (blocks_.size() == 1) return visit(blocks_.front());
  for (auto& block : blocks_) {
    block.state.shared() = shared_;
    block.state.rows.predict(block.state.x, -1, chain_.eta, block.state.rows.rest);
    block.surrogate.posterior.invalidate(true);
    visit(block);
    shared_ = block.state.shared();
  }
}

void MixedChain::find_start() {
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(chain_.free.size(), chain_.free.size());
  std::map<const BlockSampler*, Eigen::MatrixXd> axes;
  for (const auto& block : blocks_)
    axes[&block] = identity(Eigen::indexing::all, block.surrogate.posterior.hypers());
  for (int round = 0; round < kMostSearchRounds; ++round) {
    double longest_move = 0;
    for_each_block([&](BlockSampler& block) {
      for (int step = 0; step < kMostNewtonSteps; ++step) {
        const double gain = step_values_uphill(block.state, block.surrogate.posterior);
        require(round > 0 || step > 0 || !std::isnan(gain),
                "the posterior cannot be computed in double precision: rescale very large covariates or "
                "offsets, drop collinear ones, or use less extreme priors");
        if (!(gain > 1) && (round > 0 || step > 0)) break;
      }
      longest_move =
          std::max(longest_move, step_hypers_uphill(block.state, block.surrogate.posterior, axes[&block]));
    });
    if (longest_move < 0.5) break;
  }
  for_each_block([&](BlockSampler& block) {
    disperse(block.state, block.surrogate.posterior, axes[&block]);
    block.surrogate.posterior.invalidate(false);
    for (auto* proposal : block.proposals())
      proposal->start(axes[&block].lazyProduct(axes[&block].transpose()));
  });
}

double MixedChain::largest_factor_error() {
  double largest = 0;
  for_each_block([&](BlockSampler& block) {
    largest = std::max(largest, block.surrogate.posterior.enter(nullptr)
                                    ? block.state.factor.gaussian().largest_error(chain_.rng)
                                    : HUGE_VAL);
  });
  return largest;
}

void MixedChain::step() {
  for (int sweep = 0; sweep < sweeps_per_step_; ++sweep) {
    for_each_block([](BlockSampler& block) { block.sweep(false); });
  }
}

void MixedChain::warm_up(std::int64_t iteration, std::int64_t warmup) {
  if (iteration == 0) {
    history_.resize(chain_.free.size(), std::min(warmup, kMostRemembered));
    chain_.eta_summary.clear_window();
    n_remembered_ = window_start_ = n_window_sweeps_ = n_summed_ = 0;
    sweeps_per_step_ = 1;
  }
  for (int sweep = 0; sweep < std::max(1, sweeps_per_step_ / 2); ++sweep, ++n_window_sweeps_) {
    for_each_block([](BlockSampler& block) { block.sweep(true); });
  }
  remember(iteration, warmup);
  for (const double progress : kWindowEnds) {
    if (iteration + 1 == std::llround(progress * static_cast<double>(warmup))) end_window(progress);
  }
}

void MixedChain::remember(std::int64_t iteration, std::int64_t warmup) {
  if ((iteration + 1) * history_.cols() / warmup == n_remembered_) return;
  history_.col(n_remembered_++) = chain_.free;
  if (n_summed_ >= 4 * kShortestWindow && n_remembered_ % 3 != 0) return;
  ++n_summed_;
  blocks_.front().state.rows.for_each_chunk([&](Chunk chunk) { chain_.eta_summary.add(chunk, chain_.eta); });
}

void MixedChain::end_window(double progress) {
  if (n_summed_ < kShortestWindow) return;
  const auto window = history_.middleCols(window_start_, n_remembered_ - window_start_);
  const Eigen::Index forgotten = n_remembered_ / 4;
  for (auto& block : blocks_) {
    if (progress >= kMixChosenAt) block.choose_mix();
    for (auto* proposal : block.proposals()) {
      proposal->fit(history_.middleCols(forgotten, n_remembered_ - forgotten), choose_warps(chain_),
                    progress >= kJumpsFrom);
    }
  }
  if (progress >= kMixChosenAt)
    sweeps_per_step_ = affordable_sweeps(progress == 1 ? hypers_autocorrelation_time() : 1);
  window_start_ = n_remembered_;
  n_window_sweeps_ = 0;
  if (progress == 1) return;  // the surrogate stays as the step sizes were tuned for it
  chain_.eta_summary.close_window(std::exchange(n_summed_, 0));
  if (progress >= kJumpsFrom && chain_.eta_summary.mean_variance() > kLooseVariance) {
    for_each_block([&](BlockSampler& block) {
      if (!block.reallocation)
        measure_trends(block.state, block.surrogate.posterior, window, choose_warps(chain_));
    });
  }
  for (auto& block : blocks_) {
    block.surrogate.posterior.invalidate(true);
    block.surrogate.angle.restart();
    block.forget_jumps();
  }
}

/// In sweeps, over the open window. The blocks' own estimates go by jumps, and miss a slow drift under quick
/// jitter.
double MixedChain::hypers_autocorrelation_time() const {
  const Eigen::Index n = n_remembered_ - window_start_;
  double ess = HUGE_VAL;
  if (n < 10 * kShortestWindow) return 1;
  for (const Convergence& hyper : diagnose(history_.middleCols(window_start_, n).transpose(), 1))
    ess = std::fmin(ess, hyper.ess_bulk);
  return static_cast<double>(n_window_sweeps_) / ess;
}

/// Cheap sweeps are repeated until draws are nearly independent, which makes the most of the warm-up and of
/// the storage. Costly ones are repeated only until a default run is long enough to pass its diagnostics.
int MixedChain::affordable_sweeps(double hypers_time) const {
  constexpr double kCheapWork = 1e7, kMostSweeps = 10;
  double time = 1, work = 0;
  for (const auto& block : blocks_) {
    time = std::max(time, block.autocorrelation_time());
    work += block.work();
  }
  const double ample = std::round(time / 1.5), enough = std::ceil(std::max(time / 4, hypers_time / 5));
  return static_cast<int>(std::clamp(std::max(enough, std::min(ample, kCheapWork / work)), 1., kMostSweeps));
}

void MixedChain::read_state(MixedState& state) {
  const Plan& plan = chain_.plan;
  state.hyper.resize(chain_.free.size());
  for (Eigen::Index j = 0; j < state.hyper.size(); ++j)
    state.hyper[j] = plan.hyperparameters[j].prior.constrain(chain_.free[j]);
  state.latent.resize(plan.n_latent);
  for (const auto& block : blocks_) {  // the last block's fixed effects are the current ones
    for (const auto& member : block.state.block.members) {
      double* out = state.latent.data() + member.first_latent;
      if (member.term->has_allocation()) {
        for (int unit = 0; unit < std::ssize(member.positions); ++unit)
          out[unit] = block.reallocation->unit_effect(unit);
      } else {
        for (const int position : member.positions) *out++ = block.state.x[position];
      }
    }
  }
}

void MixedChain::set_state(const MixedState& state) {
  for (Eigen::Index j = 0; j < state.hyper.size(); ++j) {
    chain_.free[j] = chain_.plan.hyperparameters[j].prior.unconstrain(state.hyper[j]);
  }
  for (auto& block : blocks_) {
    for (const auto& member : block.state.block.members) {
      const double* in = state.latent.data() + member.first_latent;
      if (member.term->has_allocation()) {
        block.reallocation->set_unit_effects({in, member.positions.size()});
      } else {
        for (const int position : member.positions) block.state.x[position] = *in++;
      }
    }
  }
  refresh();
}

void MixedChain::refresh() {
  shared_ = blocks_.back().state.shared();
  chain_.eta = chain_.response.offset();
  for (auto& block : blocks_) {
    block.state.rows.rest = chain_.eta;
    if (&block != &blocks_.back()) block.state.shared().setZero();  // they count once
    block.state.rows.predict(block.state.x, 1, block.state.rows.rest, chain_.eta);
    block.surrogate.posterior.invalidate(true);
  }
}

void MixedChain::report(MixedState& state, double* parameters) {
  read_state(state);
  for (const auto& [term, first_hyper, first_latent, n_summaries] : chain_.plan.terms) {
    const TermStructure& structure = term->structure();
    const std::span summaries(parameters, n_summaries), effects(parameters + n_summaries, term->n_effects());
    term->report({state.hyper.data() + first_hyper, structure.hyperparameters.size()},
                 {state.latent.data() + first_latent, static_cast<std::size_t>(structure.size())}, summaries,
                 effects);
    for (const auto& block : blocks_) {
      if (block.reallocation && block.reallocation->member().term == term)
        block.reallocation->allocation().report(summaries);
    }
    parameters += summaries.size() + effects.size();
  }
  if (chain_.has_size()) *parameters = state.hyper[state.hyper.size() - 1];
}

}  // namespace gibbous
