#include "mixed/warmup/mode_search.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "linalg/dense_factors.hpp"
#include "mixed/settings.hpp"

namespace gibbous {
namespace {

constexpr const auto& kSearch = kSettings.search;

/// Calls attempt(1), attempt(1/2), ... until one succeeds.
template <class Attempt>
bool backtrack(int n_attempts, Attempt&& attempt) {
  for (double share = 1; n_attempts-- > 0; share /= 2) {
    if (attempt(share)) return true;
  }
  return false;
}

bool move_hypers(ChainState& chain, WhitenedPosterior& posterior, const Eigen::VectorXd& free,
                 double least_gain) {
  if (!(posterior.try_hypers(free) > least_gain)) return false;
  chain.free = free;
  posterior.adopt_hypers();
  return true;
}

/// The log posterior of the hyperparameters, as slope't - t'curvature t / 2 at a move of axes * t.
struct Quadratic {
  Eigen::VectorXd slope;
  Eigen::MatrixXd curvature;
};

/// An axis that meets a bound of the prior gets no curvature, and a slope away from the bound.
Quadratic fit_quadratic(const ChainState& chain, WhitenedPosterior& posterior, const Eigen::MatrixXd& axes) {
  const Eigen::Index d = axes.cols();
  Quadratic fit{Eigen::VectorXd(d), Eigen::MatrixXd::Zero(d, d)};
  Eigen::VectorXd up(d);
  for (Eigen::Index a = 0; a < d; ++a) {
    up[a] = posterior.try_hypers(chain.free + axes.col(a));
    const double down = posterior.try_hypers(chain.free - axes.col(a));
    if (!std::isfinite(up[a] + down)) {
      fit.slope[a] = up[a] > down ? 1 : -1;
      up[a] = std::nan("");
      continue;
    }
    fit.slope[a] = (up[a] - down) / 2;
    fit.curvature(a, a) = -(up[a] + down);
    for (Eigen::Index b = 0; b < a && d <= kSearch.most_coupled; ++b) {
      const double coupling = up[a] + up[b] - posterior.try_hypers(chain.free + axes.col(a) + axes.col(b));
      if (std::isfinite(coupling)) fit.curvature(a, b) = coupling;
    }
  }
  return fit;
}

/// Takes a damped Newton step in the block's values, and centres the surrogate there. Returns the gain in log
/// posterior, or NaN if that cannot be computed.
double step_values_uphill(BlockState& state, WhitenedPosterior& posterior) {
  posterior.invalidate(true);
  if (!posterior.enter(nullptr)) return std::nan("");
  const auto height = [](const WhitenedPosterior::Point& point) {
    return point.residual - point.z.squaredNorm() / 2;
  };
  const double before = height(posterior.current);
  backtrack(kSearch.most_halvings, [&](double share) {
    posterior.proposed.z = (1 - share) * posterior.current.z;
    posterior.evaluate(posterior.proposed);
    if (!(height(posterior.proposed) > before - 1e-3)) return false;
    std::swap(posterior.current, posterior.proposed);
    return true;
  });
  posterior.leave();
  state.chain.tuning.predictors.move_to(state.chain.eta, state.chain.level());
  return height(posterior.current) - before;
}

/// Takes sums about the present values where those about zero have grown too large to keep their digits, or
/// where the factor is inexact: its error then acts on small deviations, and hardly shifts the mean.
void recentre(BlockState& state, WhitenedPosterior& posterior) {
  const bool too_large =
      state.chain.tuning.baseline.size() > 0 || posterior.largest_sum() > kSearch.largest_plain_sum;
  if (!(too_large || state.block.pattern.screened())) return;
  state.tuning.origin = state.x;
  // The clusters of an allocation change, and its Gaussians must not depend on them.
  for (const auto& member : state.block.members) {
    if (member.term->has_allocation()) state.tuning.origin(member.positions).setZero();
  }
  state.find_centre();
  if (too_large)
    state.chain.tuning.baseline =
        state.rows.cell_log_likelihoods().unaryExpr([](double v) { return std::isfinite(v) ? v : 0; });
  posterior.invalidate(true);
}

/// Newton's steps until they gain little; at least two if the surrogate is not yet centred on the chain.
double climb_block(BlockSampler& block, int fewest_steps, bool may_recentre) {
  double total = 0;
  for (int step = 1; step <= kSearch.most_newton_steps; ++step) {
    const double gain = step_values_uphill(block.state, block.surrogate.posterior);
    if (std::isnan(gain)) return step == 1 ? gain : total;
    total += gain;
    if (may_recentre) recentre(block.state, block.surrogate.posterior);
    if (!(gain > kSearch.settled_gain) && step >= fewest_steps) break;
  }
  return total;
}

/// Fits a quadratic through points along the columns of `axes`, turns those into its conjugate directions,
/// each a standard deviation long, and moves the hyperparameters towards its top. Returns the longest move
/// that it began, in those units.
double step_hypers_uphill(BlockState& state, WhitenedPosterior& posterior, Eigen::MatrixXd& axes) {
  ChainState& chain = state.chain;
  if (axes.cols() == 0 || !posterior.enter(nullptr)) return 0;
  Eigen::MatrixXd probes = axes;
  for (auto probe : probes.colwise()) probe *= std::min(1., 0.5 / probe.norm());
  const Quadratic fit = fit_quadratic(chain, posterior, probes);
  const Spectrum principal = spectrum_of(fit.curvature);
  double longest = 0;
  for (Eigen::Index a = 0; a < axes.cols(); ++a) {
    const Eigen::VectorXd direction = probes.lazyProduct(principal.vectors.col(a));
    const double length = direction.norm(), slope = fit.slope.dot(principal.vectors.col(a)),
                 curvature = principal.values[a];
    const double scale = std::clamp(curvature > 0 ? length / std::sqrt(curvature) : 2 * length, 1e-4, 2.);
    const double step =
        std::clamp(length * slope / std::max(curvature, 1e-300), -kSearch.longest_step, kSearch.longest_step);
    axes.col(a) = direction * (scale / length);
    backtrack(4, [&](double share) {
      if (!move_hypers(chain, posterior, chain.free + direction * (share * step / length), 0)) return false;
      longest = std::max(longest, std::abs(step) / scale);
      return true;
    });
  }
  posterior.leave();
  chain.tuning.predictors.move_to(chain.eta, chain.level());
  return longest;
}

/// A block's place in the search, to which it can go back.
struct Position {
  explicit Position(BlockSampler& block, const Eigen::MatrixXd& axes)
      : free(block.state.chain.free), x(block.state.x), eta(block.state.chain.eta), axes(axes) {}

  void restore(BlockSampler& block, Eigen::MatrixXd& to_axes) const {
    ChainState& chain = block.state.chain;
    chain.free = free, block.state.x = x, chain.eta = eta, to_axes = axes;
    chain.tuning.predictors.move_to(eta, chain.level());
    block.surrogate.posterior.invalidate(true);
  }

  Eigen::VectorXd free, x, eta;
  Eigen::MatrixXd axes;
};

/// The log of the mass around the block's hyperparameters, if `axes` span it.
double log_mass(BlockSampler& block, const Eigen::MatrixXd& axes) {
  if (std::isnan(climb_block(block, 1, false))) return -HUGE_VAL;
  return block.surrogate.posterior.log_height() + axes.colwise().norm().array().log().sum();
}

/// Walks one hyperparameter away from a mode. Returns true, and stays there, once it is past a valley and on
/// the rise again, or if that was no mode after all.
bool walk_past_valley(BlockSampler& block, const Eigen::MatrixXd& axes, int hyper, int n_steps) {
  ChainState& chain = block.state.chain;
  const Prior& prior = chain.plan.hyperparameters[hyper].prior;
  const auto fit = [&] { return log_mass(block, axes) - prior.log_density(chain.free[hyper]); };
  double before = fit();
  bool falling = false;
  for (int step = 0; step < std::abs(n_steps); ++step) {
    const double prior_before = prior.log_density(chain.free[hyper]);
    chain.free[hyper] += std::copysign(kSearch.longest_step, n_steps);
    const double now = fit(), rise = now - before + prior.log_density(chain.free[hyper]) - prior_before;
    if (rise > (falling ? 0 : kSearch.settled_gain)) return true;
    if (!std::isfinite(rise) || (n_steps < 0 && std::abs(now - before) < kSearch.flat_change)) break;
    falling |= rise < 0;
    before = now;
  }
  return false;
}

/// Returns whether both modes matter.
bool try_other_mode(BlockSampler& block, Eigen::MatrixXd& axes, int hyper, int n_steps, bool prefer_lighter) {
  const double here = log_mass(block, axes);
  const Position start(block, axes);
  double share = 0;  // the other mode's, of the mass
  if (walk_past_valley(block, axes, hyper, n_steps)) {
    for (int round = 0; round < kSearch.most_rounds; ++round) {
      if (step_hypers_uphill(block.state, block.surrogate.posterior, axes) < kSearch.settled_move) break;
      climb_block(block, 1, false);
    }
    share = 1 / (1 + std::exp(here - log_mass(block, axes)));
  }
  const bool both = std::min(share, 1 - share) > kSearch.least_mode;
  if (!(both && prefer_lighter ? share < 0.5 : share > 0.5)) start.restore(block, axes);
  return both;
}

void disperse_block(BlockState& state, WhitenedPosterior& posterior, const Eigen::MatrixXd& axes,
                    bool at_mode) {
  ChainState& chain = state.chain;
  posterior.invalidate(true);
  if (!posterior.enter(at_mode ? nullptr : &chain.rng)) return;
  Eigen::VectorXd shift = Eigen::VectorXd::Zero(chain.free.size()), noise(state.x.size());
  for (const auto axis : axes.colwise()) shift += kSearch.dispersion * chain.rng.normal() * axis;
  const double most_lost = kSearch.most_lost + kSearch.most_lost_per_hyper * static_cast<double>(axes.cols());
  backtrack(
      8, [&](double share) { return move_hypers(chain, posterior, chain.free + share * shift, -most_lost); });

  chain.fill_normal(noise);
  backtrack(at_mode ? kSearch.most_halvings : 0, [&](double share) {
    posterior.proposed.z = posterior.current.z + share * noise;
    posterior.evaluate(posterior.proposed);
    if (!(posterior.proposed.residual - posterior.current.residual >
          -5 - static_cast<double>(noise.size()) / 4))
      return false;
    std::swap(posterior.current, posterior.proposed);
    return true;
  });
  posterior.leave();
}

}  // namespace

ModeSearch::ModeSearch(MixedChain& chain) : chain_(chain) {
  const Eigen::MatrixXd identity =
      Eigen::MatrixXd::Identity(chain.state.free.size(), chain.state.free.size());
  for (const auto& block : chain.blocks)
    axes_.emplace_back(identity(Eigen::indexing::all, chain.state.plan.hypers_of(block.state.block)));
}

Eigen::MatrixXd& ModeSearch::axes_of(const BlockSampler& block) {
  return axes_[&block.state.tuning - chain_.state.tuning.blocks.data()];
}

double ModeSearch::climb_values() {
  double total = 0;
  chain_.for_each_block([&](BlockSampler& block) { total += climb_block(block, 1, true); });
  return total;
}

void ModeSearch::climb() {
  for (int round = 0; round < kSearch.most_rounds; ++round) {
    double longest_move = 0;
    chain_.for_each_block([&](BlockSampler& block) {
      const double gain = climb_block(block, round == 0 ? 2 : 1, true);
      require(round > 0 || !std::isnan(gain),
              "the posterior cannot be computed in double precision: rescale very large covariates or "
              "offsets, drop collinear ones, or use less extreme priors");
      longest_move =
          std::max(longest_move, step_hypers_uphill(block.state, block.surrogate.posterior, axes_of(block)));
    });
    if (longest_move < kSearch.settled_move) break;
  }
  for (auto& block : chain_.blocks) block.surrogate.posterior.invalidate(true);  // the predictors have moved
}

bool ModeSearch::try_other_modes(bool prefer_lighter) {
  bool several = false;
  chain_.for_each_block([&](BlockSampler& block) {
    if (block.reallocation || std::ssize(block.state.block.hypers) > kSearch.most_coupled) return;
    for (const int j : block.state.block.hypers) {
      const Hyperparameter& hyper = chain_.state.plan.hyperparameters[j];
      for (const int direction : {-1, 1}) {
        // A mode far from the typical value may have left another behind it.
        const double way_back = hyper.prior.free_near(hyper.typical) - chain_.state.free[j];
        const int beyond = hyper.is_scale && direction < 0 ? kSearch.probes_down : kSearch.probes;
        const double back =
            std::clamp(direction * way_back / kSearch.longest_step, 0., 1. * kSearch.most_probes_back);
        several |= try_other_mode(block, axes_of(block), j, direction * (beyond + static_cast<int>(back)),
                                  prefer_lighter);
      }
    }
  });
  return several;
}

bool ModeSearch::find_mode(int chain) {
  ChainState& state = chain_.state;
  for (double& free : state.free) {
    const double typical = free;
    free += 2 * state.rng.uniform() - 1;
    if (!std::isfinite(state.plan.log_prior(state.free))) free = typical;
  }
  climb();
  const bool several = try_other_modes(chain % 4 == 1);
  // Sums taken about another mode would lose their digits where a scale is small.
  if (std::ranges::any_of(state.tuning.blocks, [](const auto& block) { return block.origin.size() > 0; }))
    climb_values();
  shape_proposals();
  return several;
}

void ModeSearch::disperse(bool at_mode) {
  chain_.for_each_block([&](BlockSampler& block) {
    disperse_block(block.state, block.surrogate.posterior, axes_of(block), at_mode);
    block.surrogate.posterior.invalidate(false);
  });
}

void ModeSearch::shape_proposals() {
  const std::vector<Warp> warps = chain_.state.plan.warps();
  for (auto& block : chain_.blocks) {
    const Eigen::MatrixXd covariance = axes_of(block).lazyProduct(axes_of(block).transpose());
    for (GroupedMetropolis* proposal : block.state.tuning.proposals()) {
      for (AdaptiveMetropolis& group : proposal->groups) group.start(chain_.state.free, covariance, warps);
    }
  }
}

void find_start(MixedChain& chain, int number) {
  ModeSearch search(chain);
  search.find_mode(number);
  search.disperse(true);
}

}  // namespace gibbous
