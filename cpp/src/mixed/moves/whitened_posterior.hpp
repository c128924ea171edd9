// A block's exact posterior, in coordinates in which it is nearly a standard normal. They come from a
// surrogate: a Gaussian that stands in for each cell's likelihood (Murray and Adams 2010 whiten in the same
// way).
//
//     p(theta, z) = marginal(theta) N(z; 0, I) exp(residual(x)),    x = colour(z) at theta,
//
// where `marginal` is the surrogate's posterior of theta and `residual` is what the surrogate misses of the
// log likelihood, and an incomplete factor of the surrogate. The surrogate depends on theta and on what
// warm-up froze, and never on x.
#pragma once

#include <Eigen/Core>

#include "mixed/block_state.hpp"

namespace gibbous {

class WhitenedPosterior {
 public:
  struct Point {
    Eigen::VectorXd z, x, eta;  ///< x is the deviation from the block's origin
    /// Most points are never asked for the residual's gradient, so that is worked out in stages: by cell, in
    /// x and in z.
    enum class Stage { cells, x, z } stage = Stage::cells;
    Eigen::VectorXd slopes, gradient;
    Eigen::VectorXd missed;  ///< the gradient of what the factor misses, while at the first stage
    bool has_eta = false;    ///< until leave() hands it to the chain
    double residual = 0;

    void complete(Stage reached, bool with_eta);
  };

  explicit WhitenedPosterior(BlockState& state);

  /// Something else has changed the state or used its factor; or, with `surrogate_too`, the data or the
  /// frozen predictor have changed.
  void invalidate(bool surrogate_too);
  /// Other blocks have moved.
  void invalidate_centre();
  /// Makes `current` the block's state, drawing what x leaves open of z unless `rng` is null. False if the
  /// posterior cannot be computed there.
  bool enter(Rng* rng);
  /// Writes `current` back to the block's state.
  void leave();

  /// Fills in a point from its z, at the chain's hyperparameters.
  void evaluate(Point& point) { evaluate(point, state_.factor, surrogate_); }
  /// The quicker way where its gradient will be needed. It has a residual and eta only if `with_residual`.
  void evaluate_with_gradient(Point& point, bool with_residual);
  const Eigen::VectorXd& gradient_in_z(Point& point);

  /// The log posterior at these hyperparameters over that at the chain's, with z held.
  double try_hypers(const Eigen::VectorXd& free);
  /// Fills in a point from its z, at the hyperparameters last tried.
  void evaluate_tried(Point& point);
  /// Call this once the hyperparameters last tried have become the chain's.
  void adopt_hypers();

  /// The Laplace approximation to the log posterior of the hyperparameters, if `current` is the mode.
  double log_height() const { return log_marginal_ + current.residual - current.z.squaredNorm() / 2; }
  /// The largest of the sums that make that up.
  double largest_sum() const { return std::max(std::abs(log_marginal_), std::abs(current.residual)); }
  /// Whether the surrogate changes with the block's hyperparameters.
  bool moves() const;
  bool moves_with(int hyper) const;
  /// See Tuning::steady_spread_at.
  bool reuses_spread() const;

  Point current, proposed;

 private:
  struct Fitted : Surrogate {
    Eigen::VectorXd gram, free;
    Eigen::VectorXd centre;  // kept only where there are other blocks
    double log_rest = 0;     // the log posterior's terms in the likelihood's own parameters alone
  };

  void fit(Fitted& surrogate, const Eigen::VectorXd& free);
  void evaluate(Point& point, const BlockFactor& factor, Fitted& surrogate);
  bool serves(const Fitted& surrogate, const Eigen::VectorXd& free) const;

  BlockState& state_;
  Fitted surrogate_, candidate_;
  Surrogate spread_effect_;
  double log_marginal_ = 0, candidate_log_marginal_ = 0;
  bool entered_ = false, fitted_ = false, centred_ = false;
  bool refitted_ = false;  // whether the hyperparameters last tried needed a surrogate of their own
};

}  // namespace gibbous
