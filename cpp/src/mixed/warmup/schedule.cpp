#include "mixed/warmup/schedule.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "gibbous/mcmc/diagnostics.hpp"
#include "mixed/settings.hpp"
#include "mixed/warmup/trends.hpp"

namespace gibbous {
namespace {

constexpr const auto& kWarmup = kSettings.warmup;

/// Whether several of its terms have a shape as well as a scale, as two GPs do. One can then change its shape
/// to stand in for another, so the posterior has long thin arms, in which a chain sticks unless warm-up has
/// been there.
bool has_rival_terms(const BlockSampler& block) {
  return std::ranges::count_if(block.state.block.members, [](const Block::Member& member) {
           const auto& hypers = member.structure().hyperparameters;
           const auto n_scales = std::ranges::count_if(hypers, &Hyperparameter::is_scale);
           return n_scales == 1 && hypers.size() > 1;
         }) > 1;
}

/// The spread adds about variance * weight / 2 to each cell's slope, and the weight moves with the
/// likelihood's parameters. `history` has a column for each draw of the hyperparameters.
bool is_spread_steady(const ChainState& chain, const Eigen::Ref<const Eigen::MatrixXd>& history) {
  if (chain.plan.own.size() == 0) return false;
  const auto own = history.bottomRows(chain.plan.own.size());
  const double variance = (own.colwise() - own.rowwise().mean()).array().square().rowwise().mean().maxCoeff();
  return chain.tuning.predictors.mean_variance() * std::sqrt(variance * chain.plan.cells.size()) <
         kWarmup.steady_spread;
}

}  // namespace

Warmup::Warmup(MixedChain& chain, std::int64_t n_iterations)
    : chain_(chain),
      n_iterations_(n_iterations),
      history_(chain.state.free.size(), std::min<std::int64_t>(n_iterations, kWarmup.most_remembered)),
      window_(chain.state.eta.size()) {
  if (n_iterations > 0) chain.state.tuning.sweeps_per_step = 1;
}

Warmup Warmup::until_settled(MixedChain& chain, double ess) {
  Warmup warmup(chain, kWarmup.longest);
  warmup.ess_ = ess;
  return warmup;
}

void Warmup::iterate() {
  const int n_sweeps = std::max(1, chain_.state.tuning.sweeps_per_step / 2);
  for (int sweep = 0; sweep < n_sweeps; ++sweep) chain_.sweep(true);
  ++n_done_, n_sweeps_ += n_sweeps, n_window_sweeps_ += n_sweeps;
  remember();
  if (const double progress = progress_at_window_end(); progress > 0) end_window(progress);
  if (!ended()) return;
  for (auto& block : chain_.blocks) block.forget_acceptance();
}

/// The share of warm-up that has passed, or 0 if no window ends here.
double Warmup::progress_at_window_end() {
  const std::int64_t length = ess_ > 0 ? kWarmup.first_length : n_iterations_;
  if (n_done_ >= length) {
    if (n_done_ % length != 0 || !std::has_single_bit(static_cast<std::uint64_t>(n_done_ / length))) return 0;
    if (!ended() && has_settled()) n_iterations_ = n_done_;
    return ended() ? 1 : kWarmup.window_ends.rbegin()[1];
  }
  for (const double progress : kWarmup.window_ends | std::views::reverse) {
    if (n_done_ == std::llround(progress * static_cast<double>(length))) return progress;
  }
  return 0;
}

bool Warmup::has_settled() const {
  const double time = std::max(blocks_autocorrelation_time(), hypers_autocorrelation_time());
  const double draws = std::max(
      kWarmup.worth * ess_, std::ranges::any_of(chain_.blocks, has_rival_terms) ? kWarmup.rivals_draws : 0);
  return static_cast<double>(n_sweeps_) >= draws * (time - 1);
}

void Warmup::remember() {
  const ChainState& state = chain_.state;
  if (n_done_ * history_.cols() / n_iterations_ == n_remembered_) return;
  history_.col(n_remembered_++) = state.free;
  if (window_.n_draws >= 4 * kWarmup.shortest_window && n_remembered_ % 3 != 0) return;
  ++window_.n_draws;
  chain_.blocks.front().state.rows.for_each_chunk([&, level = state.level()](Chunk chunk) {
    state.tuning.predictors.add(chunk, state.eta, level, window_);
  });
}

/// From the last three quarters of the history, thinned where the fit would cost more than its move does.
void Warmup::fit_proposals(BlockSampler& block, const std::vector<Warp>& warps) const {
  BlockTuning& tuning = block.state.tuning;
  const Eigen::Index n = n_remembered_ - n_remembered_ / 4;
  for (GroupedMetropolis* proposal : tuning.proposals()) {
    const double share =
        proposal == &tuning.all_hypers ? 1 - tuning.polya_gamma_share : tuning.polya_gamma_share;
    if (share == 0) continue;
    const auto n_used = std::min(
        n, std::max<Eigen::Index>(kWarmup.fewest_fitted,
                                  std::llround(std::min(1., share * block.work() / kWarmup.fitting_work) *
                                               static_cast<double>(n))));
    Eigen::MatrixXd used(history_.rows(), n_used);
    for (Eigen::Index k = 0; k < n_used; ++k) used.col(k) = history_.col(n_remembered_ - 1 - k * n / n_used);
    for (AdaptiveMetropolis& group : proposal->groups) group.fit(used, warps);
  }
}

void Warmup::end_window(double progress) {
  if (window_.n_draws < kWarmup.shortest_window) return;
  Tuning& tuning = chain_.state.tuning;
  const std::vector<Warp> warps = chain_.state.plan.warps();
  const auto window = history_.middleCols(window_start_, n_remembered_ - window_start_);
  for (auto& block : chain_.blocks) {
    if (progress >= kWarmup.mix_chosen_at) block.choose_mix();
    fit_proposals(block, warps);
  }
  if (progress >= kWarmup.mix_chosen_at)
    tuning.sweeps_per_step = affordable_sweeps(progress == 1 ? hypers_autocorrelation_time() : 1);
  window_start_ = n_remembered_;
  n_window_sweeps_ = 0;
  if (progress == 1) return;  // the surrogate stays as the step sizes were tuned for it

  tuning.predictors.learn(window_);
  tuning.steady_spread_at =
      is_spread_steady(chain_.state, window) ? window.rowwise().mean().eval() : Eigen::VectorXd();
  window_ = PredictorSummary::Window(chain_.state.eta.size());
  if (progress >= kWarmup.trends_from) {
    chain_.for_each_block([&](BlockSampler& block) {
      // Each of many hyperparameters moves too few cells to repay a new fit at every proposal.
      if (block.state.is_vague() && !block.reallocation && block.state.tuning.term_hypers.groups.size() == 1)
        measure_trends(block.state, block.surrogate.posterior, window, warps);
    });
  }
  for (auto& block : chain_.blocks) {
    block.surrogate.posterior.invalidate(true);
    block.surrogate.learn_length();
    block.state.tuning.angle.restart();
    block.forget_jumps();
  }
}

double Warmup::blocks_autocorrelation_time() const {
  double time = 1;
  for (const auto& block : chain_.blocks) time = std::max(time, block.autocorrelation_time());
  return time;
}

/// In sweeps, over the open window. The blocks' own estimates go by jumps, and miss a slow drift under quick
/// jitter.
double Warmup::hypers_autocorrelation_time() const {
  const Eigen::Index n = n_remembered_ - window_start_;
  double ess = HUGE_VAL;
  if (n < 4 * kWarmup.shortest_window) return 1;
  for (const Convergence& hyper : diagnose(history_.middleCols(window_start_, n).transpose(), 1))
    ess = std::fmin(ess, hyper.ess_bulk);
  return static_cast<double>(n_window_sweeps_) / ess;
}

/// Cheap sweeps are repeated until draws are nearly independent, which makes the most of the warm-up and of
/// the storage. Costly ones are repeated only until 4,000 draws would pass the diagnostics. A run
/// that stops when it is ready makes fewer, as they are what it wastes if the estimate is too high.
int Warmup::affordable_sweeps(double hypers_time) const {
  const double time = blocks_autocorrelation_time();
  double work = 0;
  for (const auto& block : chain_.blocks) work += block.work();
  const double ample =
                   std::max(std::round(time / (ess_ > 0 ? kWarmup.time_left_to_target : kWarmup.time_left)),
                            ess_ == 0 && work < kWarmup.trifling_work ? 2. : 1.),
               enough = std::ceil(
                   std::max(time / kWarmup.most_time_left, hypers_time / kWarmup.most_hypers_time_left));
  return static_cast<int>(
      std::clamp(std::max(enough, std::min(ample, kWarmup.cheap_work / work)), 1., kWarmup.most_sweeps));
}

}  // namespace gibbous
