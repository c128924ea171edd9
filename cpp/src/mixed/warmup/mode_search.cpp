#include "mixed/warmup/mode_search.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

namespace gibbous {
namespace {

constexpr int kMostHalvings = 40;
constexpr double kLongestHyperStep = 1.5;
constexpr int kMostCoupled = 12;  // hyperparameters, beyond which their pairs cost too much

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
    for (Eigen::Index b = 0; b < a && d <= kMostCoupled; ++b) {
      const double coupling = up[a] + up[b] - posterior.try_hypers(chain.free + axes.col(a) + axes.col(b));
      if (std::isfinite(coupling)) fit.curvature(a, b) = coupling;
    }
  }
  return fit;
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

double step_hypers_uphill(BlockState& state, WhitenedPosterior& posterior, Eigen::MatrixXd& axes) {
  ChainState& chain = state.chain;
  if (axes.cols() == 0 || !posterior.enter(nullptr)) return 0;
  Eigen::MatrixXd probes = axes;
  for (auto probe : probes.colwise()) probe *= std::min(1., 0.5 / probe.norm());
  const Quadratic fit = fit_quadratic(chain, posterior, probes);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> principal(fit.curvature);
  double longest = 0;
  for (Eigen::Index a = 0; a < axes.cols(); ++a) {
    const Eigen::VectorXd direction = probes.lazyProduct(principal.eigenvectors().col(a));
    const double length = direction.norm(), slope = fit.slope.dot(principal.eigenvectors().col(a)),
                 curvature = principal.eigenvalues()[a];
    const double scale = std::clamp(curvature > 0 ? length / std::sqrt(curvature) : 2 * length, 1e-4, 2.);
    const double step =
        std::clamp(length * slope / std::max(curvature, 1e-300), -kLongestHyperStep, kLongestHyperStep);
    axes.col(a) = direction * (scale / length);
    backtrack(4, [&](double share) {
      if (!move_hypers(chain, posterior, chain.free + direction * (share * step / length), 0)) return false;
      longest = std::max(longest, std::abs(share * step) / scale);
      return true;
    });
  }
  posterior.leave();
  chain.eta_summary.move_to(chain.eta);
  return longest;
}

void disperse(BlockState& state, WhitenedPosterior& posterior, const Eigen::MatrixXd& axes) {
  ChainState& chain = state.chain;
  posterior.invalidate(true);
  if (!posterior.enter(nullptr)) return;
  Eigen::VectorXd shift = Eigen::VectorXd::Zero(chain.free.size()), noise(state.x.size());
  for (const auto axis : axes.colwise()) shift += 1.5 * chain.rng.normal() * axis;
  const double most_lost = 10 + 4 * static_cast<double>(axes.cols());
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
