#include "mixed/moves/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gibbous {
namespace {

constexpr double kQuarterTurn = std::numbers::pi / 2;  // makes a Gaussian's next draw independent
constexpr int kMostSteps = 40;
constexpr double kSliceShare = 1. / 32;
constexpr double kCautiousShare = 1. / 16;  // of trajectories, in short steps, to get in and out of the tails

}  // namespace

SurrogateMove::SurrogateMove(BlockState& state)
    : posterior(state),
      hyper_updates(posterior.hypers()),
      angle(0.5, 0.85, 2 * kQuarterTurn),
      state_(state),
      momentum_(state.x.size()) {}

double SurrogateMove::trajectory_work() const {
  return std::min<double>(kQuarterTurn / angle.value() + 1, kMostSteps) * posterior.gradient_work();
}

int SurrogateMove::n_proposals() const {
  const int d = hyper_updates.dimension();
  return static_cast<int>(std::min(1 + 0.5 * trajectory_work() / posterior.hyper_work(), 2. * d));
}

double SurrogateMove::work() const { return n_proposals() * posterior.hyper_work() + trajectory_work(); }

void SurrogateMove::sweep(bool tuning) {
  ChainState& chain = state_.chain;
  if (!posterior.enter(&chain.rng)) return;
  const auto log_ratio = [&](const Eigen::VectorXd& free) { return posterior.try_hypers(free); };
  for (int left = n_proposals(); left > 0; --left) {
    if (hyper_updates.update(chain.free, tuning, chain.rng, log_ratio)) posterior.adopt_hypers();
  }
  chain.fill_normal(momentum_);
  if (chain.rng.uniform() < kSliceShare) {
    slice_ellipse();
  } else {
    follow_trajectory(tuning);
  }
  posterior.leave();
}

void SurrogateMove::follow_trajectory(bool tuning) {
  Rng& rng = state_.chain.rng;
  auto &start = posterior.current, &end = posterior.proposed;
  const bool cautious = rng.uniform() < kCautiousShare;
  const double longest = angle.value() * (cautious ? 0.35 : 0.8 + 0.4 * rng.uniform());
  const int n_steps = static_cast<int>(std::min<double>(std::ceil(kQuarterTurn / longest), kMostSteps));
  const double step = std::min(longest, kQuarterTurn / n_steps), cosine = std::cos(step),
               sine = std::sin(step);

  // Rotations keep |z|^2 + |momentum|^2, so only the kicks and the residual change the energy.
  double log_ratio = -start.residual;
  const auto kick = [&](double length, const Eigen::VectorXd& gradient) {
    log_ratio -= length * gradient.dot(momentum_ + length / 2 * gradient);
    momentum_ += length * gradient;
  };
  end.z = start.z;
  kick(step / 2, posterior.gradient_in_z(start));
  for (int taken = 1; taken <= n_steps; ++taken) {
    for (Eigen::Index i = 0; i < momentum_.size(); ++i) {
      const double z = end.z[i];
      end.z[i] = cosine * z + sine * momentum_[i];
      momentum_[i] = cosine * momentum_[i] - sine * z;
    }
    posterior.evaluate(end, taken == n_steps);
    kick(taken < n_steps ? step : step / 2, posterior.gradient_in_z(end));
    if (!std::isfinite(log_ratio)) break;
  }
  log_ratio += end.residual;
  if (tuning && !cautious) angle.learn(acceptance_probability(log_ratio));
  if (rng.accept(log_ratio)) std::swap(start, end);
}

void SurrogateMove::slice_ellipse() {
  Rng& rng = state_.chain.rng;
  const double level = posterior.current.residual + std::log(rng.uniform());
  double turn = 4 * kQuarterTurn * rng.uniform(), low = turn - 4 * kQuarterTurn, high = turn;
  while (high - low > 1e-12) {
    posterior.proposed.z = std::cos(turn) * posterior.current.z + std::sin(turn) * momentum_;
    posterior.evaluate(posterior.proposed);
    if (posterior.proposed.residual > level) return std::swap(posterior.current, posterior.proposed);
    (turn < 0 ? low : high) = turn;
    turn = low + (high - low) * rng.uniform();
  }
}

}  // namespace gibbous
