#include "mixed/moves/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "mixed/settings.hpp"

namespace gibbous {
namespace {

constexpr double kQuarterTurn = std::numbers::pi / 2;  // makes a Gaussian's next draw independent
constexpr const auto& kMoves = kSettings.moves;

}  // namespace

SurrogateMove::SurrogateMove(BlockState& state)
    : posterior(state),
      state_(state),
      momentum_(state.x.size()),
      sum_(Eigen::ArrayXd::Zero(state.block.pattern.n_border())),
      squares_(sum_) {}

void SurrogateMove::learn_length() {
  if (const double n = std::exchange(n_summed_, 0);
      n >= kSettings.warmup.shortest_window && sum_.size() > 0) {
    const double largest = std::sqrt((squares_ / n - (sum_ / n).square()).maxCoeff());
    // The largest of several noisy estimates is too large by about this much.
    const double chance = 1 + std::sqrt(std::log1p(sum_.size()) / n);
    const double width = largest / chance;
    state_.tuning.turns = width < kMoves.wide ? 1 : std::min(width * std::sqrt(width), kMoves.most_turns);
  }
  sum_.setZero(), squares_.setZero();
}

double SurrogateMove::trajectory_work() const {
  return std::min<double>(kQuarterTurn * state_.tuning.turns / state_.tuning.angle.value() + 1,
                          kMoves.most_steps) *
         state_.block.cost.gradient();
}

int SurrogateMove::n_proposals() const {
  const GroupedMetropolis& hypers = state_.tuning.all_hypers;
  const double least = hypers.jump_acceptance() < kMoves.poor_acceptance ? 2 : 1;
  return hypers.n_updates(least + kMoves.proposals_work * trajectory_work() / proposal_work(),
                          kMoves.most_proposals);
}

double SurrogateMove::work() const { return n_proposals() * proposal_work() + trajectory_work(); }

void SurrogateMove::sweep(bool tuning) {
  ChainState& chain = state_.chain;
  if (!posterior.enter(&chain.rng)) return void(trajectories.count(false));
  if (chain.radial_sweeps > 0) slice_radius();
  const auto log_ratio = [&](const Eigen::VectorXd& free) { return posterior.try_hypers(free); };
  for (int k = 0, n = n_proposals(); k < n; ++k) {
    if (proposals.count(state_.tuning.all_hypers.turn(k).update(chain.free, tuning, chain.rng, log_ratio)))
      posterior.adopt_hypers();
  }
  chain.fill_normal(momentum_);
  if (chain.rng.uniform() < kMoves.slice_share) {
    slice_ellipse();
  } else {
    follow_trajectory(tuning);
  }
  if (tuning) {
    const auto border = posterior.current.z.tail(sum_.size()).array();
    sum_ += border, squares_ += border.square(), ++n_summed_;
  }
  posterior.leave();
}

void SurrogateMove::follow_trajectory(bool tuning) {
  Rng& rng = state_.chain.rng;
  auto &start = posterior.current, &end = posterior.proposed;
  const bool cautious = rng.uniform() < kMoves.cautious_share;
  const double longest =
      state_.tuning.angle.value() * (cautious ? kMoves.cautious_angle : 0.8 + 0.4 * rng.uniform());
  // A length that varies cannot bring the narrow directions back to where they were.
  const double turns = state_.tuning.turns,
               length = kQuarterTurn * (kMoves.least_turns + (turns - 1) * 2 * rng.uniform());
  const int n_steps = static_cast<int>(
      std::min<double>(std::ceil(length / std::min(longest, kQuarterTurn)), kMoves.most_steps));
  const double step = std::min(longest, length / n_steps), cosine = std::cos(step), sine = std::sin(step);
  // Kicks of this length, in place of step / 2, make the steps exact where the surrogate has only the wrong
  // mean.
  const double half_kick = std::tan(step / 2);

  // Rotations keep |z|^2 + |momentum|^2, so only the kicks and the residual change the energy.
  double log_ratio = -start.residual;
  const auto kick_and_turn = [&](WhitenedPosterior::Point& at, double kick, double cosine, double sine) {
    log_ratio -= surrogate_kernels().kick_and_turn(static_cast<int>(momentum_.size()), kick,
                                                   posterior.gradient_in_z(at).data(), cosine, sine,
                                                   end.z.data(), momentum_.data());
  };
  end.z = start.z;
  for (int taken = 0; taken < n_steps && std::isfinite(log_ratio); ++taken) {
    kick_and_turn(taken == 0 ? start : end, taken == 0 ? half_kick : 2 * half_kick, cosine, sine);
    posterior.evaluate_with_gradient(end, taken + 1 == n_steps);
  }
  if (std::isfinite(log_ratio)) kick_and_turn(end, half_kick, 1, 0);
  log_ratio = std::isfinite(log_ratio) ? log_ratio + end.residual : -HUGE_VAL;
  if (tuning && !cautious)
    state_.tuning.angle.learn(acceptance_probability(log_ratio) - (turns > 1 ? kMoves.wide_caution : 0));
  if (trajectories.count(rng.accept(log_ratio))) std::swap(start, end);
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

/// Slices the logarithm of a factor on z (Liu and Sabatti 2000; Neal 2003).
void SurrogateMove::slice_radius() {
  constexpr double kWidth = 4;
  Rng& rng = state_.chain.rng;
  const auto height = [](const WhitenedPosterior::Point& point, double log_factor) {
    return point.residual - point.z.squaredNorm() / 2 + static_cast<double>(point.z.size()) * log_factor;
  };
  const double level = height(posterior.current, 0) + std::log(rng.uniform());
  for (double low = -kWidth * rng.uniform(), high = low + kWidth; high - low > 1e-12;) {
    const double log_factor = low + (high - low) * rng.uniform();
    posterior.proposed.z = std::exp(log_factor) * posterior.current.z;
    posterior.evaluate(posterior.proposed);
    if (height(posterior.proposed, log_factor) > level)
      return std::swap(posterior.current, posterior.proposed);
    (log_factor < 0 ? low : high) = log_factor;
  }
}

}  // namespace gibbous
