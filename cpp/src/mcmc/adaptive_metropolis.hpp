#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "gibbous/core/random.hpp"
#include "mcmc/student_mixture.hpp"
#include "mcmc/warp.hpp"

namespace gibbous {

/// A step size that drifts towards an acceptance rate (Robbins and Monro 1951).
class StepSize {
 public:
  StepSize(double value, double target, double largest) : value_(value), target_(target), largest_(largest) {}

  double value() const { return value_; }
  void learn(double acceptance);
  void cap(double largest) { value_ = std::min(value_, largest); }
  /// Lets it move quickly again.
  void restart() { n_seen_ = std::min(n_seen_, 10.); }

  void visit(Archive& archive) { archive(value_, n_seen_); }

 private:
  double value_, target_, largest_, n_seen_ = 0;
};

/// Counts how often a move's proposals pass.
class Acceptance {
 public:
  bool count(bool passed) {
    ++tried_, passed_ += passed;
    return passed;
  }
  Acceptance& operator+=(const Acceptance& other) {
    tried_ += other.tried_, passed_ += other.passed_;
    return *this;
  }
  /// NaN before any try.
  double rate() const { return tried_ > 0 ? passed_ / tried_ : std::nan(""); }

 private:
  double tried_ = 0, passed_ = 0;
};

/// The probability that a Metropolis test passes; 0 for NaN.
double acceptance_probability(double log_ratio);

/// Metropolis updates of some coordinates of a vector. It proposes from a fit to the warm-up draws, which
/// gives nearly independent draws where the target is close to the marginal posterior, and by a random walk,
/// which serves where the target is a much narrower conditional.
class AdaptiveMetropolis {
 public:
  explicit AdaptiveMetropolis(std::vector<int> coordinates);

  int dimension() const { return static_cast<int>(coordinates_.size()); }
  /// How often its independent proposals passed, late in tuning.
  double jump_acceptance() const { return jump_acceptance_; }

  /// Starts afresh from a Gaussian approximation. From then on it proposes on the scales of `warps`. All
  /// three cover every coordinate of the vector.
  void start(const Eigen::VectorXd& mode, const Eigen::MatrixXd& covariance, const std::vector<Warp>& warps);
  /// Learns the posterior's shape from earlier states, the columns of `history`.
  void fit(const Eigen::Ref<const Eigen::MatrixXd>& history, const std::vector<Warp>& warps);

  /// One update of `point`. log_ratio(candidate) is the log of the target there over the target at `point`.
  template <class LogRatio>
  bool update(Eigen::VectorXd& point, bool tuning, Rng& rng, LogRatio&& log_ratio) {
    const double correction = propose(point, rng);
    const double total = std::isfinite(correction) ? log_ratio(candidate_) + correction : std::nan("");
    if (tuning) learn(acceptance_probability(total));
    if (!rng.accept(total)) return false;
    point = candidate_;
    remember(point, candidate_density_);
    return true;
  }

  void visit(Archive& archive) {
    archive.agree(dimension());
    archive(warps_, covariance_, walk_shape_, jumps_, walk_step_, jump_share_, jump_acceptance_,
            edge_density_);
    known_.setConstant(std::nan(""));
  }

 private:
  Eigen::MatrixXd bend_warps(const Eigen::VectorXd& typical, const std::vector<Warp>& warps);
  void widen_jumps(const Eigen::VectorXd& warped_scale);
  double propose(const Eigen::VectorXd& point, Rng& rng);
  double jump_probability(double density) const;
  void remember(const Eigen::VectorXd& point, double density);
  bool reachable() const;
  void learn(double acceptance);

  std::vector<int> coordinates_;
  std::vector<Warp> warps_;
  Eigen::MatrixXd covariance_;  // unwarped
  Eigen::VectorXd candidate_;   // unwarped
  Eigen::VectorXd own_;         // warped
  StudentMixture walk_shape_, jumps_;
  StepSize walk_step_;
  double jump_share_ = 0, jump_acceptance_ = 0.5;
  double edge_density_ = 0;  // of the jumps, where the warm-up draws thin out
  Eigen::VectorXd known_;  // unwarped coordinates at which the jumps' density is known; NaN if there are none
  double known_density_ = 0, candidate_density_ = 0;
  bool jumped_ = false, shortened_ = false;
};

}  // namespace gibbous
