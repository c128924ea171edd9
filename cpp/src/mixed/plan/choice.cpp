#include "mixed/plan/choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "mixed/settings.hpp"
#include "mixed/warmup/mode_search.hpp"

namespace gibbous {
namespace {

/// Roughly the root of the sum, over all directions, of the squared share by which the precision is wrong.
double total_error(const ConstrainedGaussian& gaussian, ChainState& chain, Eigen::Index size) {
  Eigen::VectorXd z(size), x, slope = Eigen::VectorXd::Zero(size);
  chain.fill_normal(z);
  for (int side = 0; side < 2; ++side) {
    z = -z, slope = -slope;
    gaussian.colour(z, x);
    gaussian.add_missed(x, slope);
  }
  gaussian.pull_back(slope);
  return slope.norm() / 2;
}

/// The autocorrelation time that comes of drawing the blocks in turn. Moving each to its conditional mean
/// forgets a start at the same rate as drawing it does (Roberts and Sahu 1997).
double time_in_turn(MixedChain& pilot) {
  constexpr int kRounds = 12;
  // Inexact factors disagree about the fixed effects, so the steps tend to a constant, and not to zero.
  std::vector<Eigen::VectorXd> steps(pilot.blocks.size());
  double before = 0, moved = 0;  // the steps' squared change, in conditional standard deviations
  for (int round = 0; round < kRounds; ++round) {
    before = std::exchange(moved, 0);
    auto last = steps.begin();
    pilot.for_each_block([&](BlockSampler& block) {
      WhitenedPosterior& posterior = block.surrogate.posterior;
      Eigen::VectorXd& step = *last++;
      if (!posterior.enter(nullptr)) return;
      if (step.size() > 0) moved += (posterior.current.z - step).squaredNorm();
      step = posterior.current.z;
      round == 0 ? pilot.state.fill_normal(posterior.current.z) : void(posterior.current.z.setZero());
      posterior.evaluate(posterior.current);
      posterior.leave();
    });
    if (round > 0 && moved < 1e-8) return 1;
  }
  const double rate = std::sqrt(moved / before);
  return rate < 1 ? (1 + rate) / (1 - rate) : HUGE_VAL;
}

struct Verdict {
  bool may_screen = true;
  double slowdown = 1;  // the work for an effective draw, over what it would be if separation lost nothing
  double saving = 0;    // the greatest Kronecker::saving
};

Verdict judge(const MixedModel& model, const Plan& plan, Moves moves, Workers& workers) {
  const Response response(model, plan);
  MixedChain pilot(plan, response, moves, Rng(0, 0, 2), workers);
  ModeSearch(pilot).climb();
  Verdict verdict;
  double error = 0;
  pilot.for_each_block([&](BlockSampler& sampler) {
    const Block& block = sampler.state.block;
    if (!block.pattern.screened()) return;
    const bool computed = sampler.surrogate.posterior.enter(nullptr);
    const ConstrainedGaussian& gaussian = sampler.state.factor.gaussian();
    if (block.separation) {
      verdict.saving = std::max(verdict.saving, block.members.back().structure().kronecker->saving);
      error = std::max(error, computed ? total_error(gaussian, pilot.state, block.pattern.size()) : HUGE_VAL);
    } else {
      verdict.may_screen &=
          computed && gaussian.largest_error(pilot.state.rng) <= kSettings.planning.largest_factor_error;
    }
  });
  if (verdict.saving > 0) {
    const double time = plan.blocks.size() > 1 ? time_in_turn(pilot) : 1;
    // Hamiltonian steps shorten as the root of the error.
    verdict.slowdown = std::min(kSettings.planning.least_slowdown * std::sqrt(1 + error) *
                                    std::max(1., time / kSettings.planning.harmless_time),
                                kSettings.planning.most_slowdown);
  }
  return verdict;
}

double work_of(const Plan& plan) {
  double work = 0;
  for (const auto& block : plan.blocks) work += block->cost.sweep() + 2 * block->cost.gradient();
  return work;
}

}  // namespace

Plan choose_plan(const MixedModel& model, Moves moves, bool merge_rows, Workers& workers) {
  if (moves == Moves::polya_gamma) return {model, merge_rows, false, workers, kSettings.planning.sure_saving};
  Plan plan(model, merge_rows, true, workers, kSettings.planning.least_saving);
  if (std::ranges::none_of(plan.blocks, [](const auto& block) { return block->pattern.screened(); }))
    return plan;
  const Verdict verdict = judge(model, plan, moves, workers);
  if (!verdict.may_screen) plan = {model, merge_rows, false, workers, kSettings.planning.least_saving};
  if (verdict.saving == 0 || verdict.saving > kSettings.planning.sure_saving * verdict.slowdown) return plan;
  try {
    Plan whole(model, merge_rows, verdict.may_screen, workers, std::numeric_limits<double>::max());
    if (work_of(whole) < verdict.slowdown * work_of(plan)) return whole;
  } catch (const FactorTooLarge&) {  // so it stays separated
  }
  return plan;
}

}  // namespace gibbous
