#include "glmm/mode_search.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {
namespace {

constexpr int kMostHalvings = 40;
constexpr double kLongestHyperStep = 1.5;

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

}  // namespace

double step_values_uphill(BlockState& state, WhitenedPosterior& posterior) {
  posterior.invalidate(true);
  if (!posterior.enter(nullptr)) return std::nan("");
  const auto height = [](const WhitenedPosterior::Point& point) {
    return point.residual - point.z.squaredNorm() / 2;
  };
  const double before = height(posterior.current);
  backtrack(kMostHalvings, [&](double share) {
    posterior.proposed.z = (1 - share) * posterior.current.z;
    posterior.evaluate(posterior.proposed);
    if (!(height(posterior.proposed) > before - 1e-3)) return false;
    std::swap(posterior.current, posterior.proposed);
    return true;
  });
  posterior.leave();
  state.chain.eta_summary.move_to(state.chain.eta);
  return height(posterior.current) - before;
}

double step_hypers_uphill(BlockState& state, WhitenedPosterior& posterior, Eigen::VectorXd& scale) {
  ChainState& chain = state.chain;
  if (!posterior.enter(nullptr)) return 0;
  double longest = 0;
  for (const int j : posterior.hypers()) {
    const auto moved = [&](double step) {
      Eigen::VectorXd free = chain.free;
      free[j] += step;
      return free;
    };
    const double reach = std::min(scale[j], 0.5);
    const double up = posterior.try_hypers(moved(reach)), down = posterior.try_hypers(moved(-reach));
    double step = up > down ? kLongestHyperStep : -kLongestHyperStep;
    if (const double curvature = -(up + down) / (reach * reach); curvature > 0 && std::isfinite(curvature)) {
      scale[j] = std::clamp(1 / std::sqrt(curvature), 1e-4, 2.);
      step = std::clamp((up - down) / (2 * reach * curvature), -kLongestHyperStep, kLongestHyperStep);
    }
    backtrack(4, [&](double share) {
      if (!move_hypers(chain, posterior, moved(share * step), 0)) return false;
      longest = std::max(longest, std::abs(share * step) / scale[j]);
      return true;
    });
  }
  posterior.leave();
  chain.eta_summary.move_to(chain.eta);
  return longest;
}

void disperse(BlockState& state, WhitenedPosterior& posterior, const Eigen::VectorXd& scale) {
  ChainState& chain = state.chain;
  posterior.invalidate(true);
  if (!posterior.enter(nullptr)) return;
  Eigen::VectorXd shift = Eigen::VectorXd::Zero(chain.free.size()), noise(state.x.size());
  for (const int j : posterior.hypers()) shift[j] = 1.5 * scale[j] * chain.rng.normal();
  const double most_lost = 10 + 4 * static_cast<double>(posterior.hypers().size());
  backtrack(
      8, [&](double share) { return move_hypers(chain, posterior, chain.free + share * shift, -most_lost); });

  chain.fill_normal(noise);
  backtrack(kMostHalvings, [&](double share) {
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

}  // namespace gibbous
