// A block's exact posterior, in coordinates that a Gaussian surrogate of the likelihood makes nearly
// standard:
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
    Eigen::VectorXd z, x, eta;
    Eigen::VectorXd gradient;  ///< of the residual: in x, or in z once `pulled_back`
    bool pulled_back = false;
    bool has_eta = false;  ///< until leave() hands it to the chain
    double residual = 0;
  };

  explicit WhitenedPosterior(BlockState& state);

  /// The block's hyperparameters, and the negative binomial's r, which trades off against the fields.
  std::vector<int> hypers() const;

  /// Something else has changed the state or used its factor; or, with `surrogate_too`, the data, the
  /// other blocks or the frozen predictor have changed.
  void invalidate(bool surrogate_too);
  /// Makes `current` the block's state, drawing what x leaves open of z unless `rng` is null. False if the
  /// posterior cannot be computed there.
  bool enter(Rng* rng);
  /// Writes `current` back to the block's state.
  void leave();

  /// Fills in a point from its z, at the chain's hyperparameters; its residual and eta only if
  /// `with_residual`.
  void evaluate(Point& point, bool with_residual = true);
  const Eigen::VectorXd& gradient_in_z(Point& point);

  /// The log posterior at these hyperparameters over that at the chain's, with z held.
  double try_hypers(const Eigen::VectorXd& free);
  /// Fills in a point from its z, at the hyperparameters last tried.
  void evaluate_tried(Point& point);
  /// Call this once the hyperparameters last tried have become the chain's.
  void adopt_hypers();

  /// Rough processor cycles in try_hypers(), and in evaluate() with its gradient.
  double hyper_work() const;
  double gradient_work() const;

  Point current, proposed;

 private:
  struct Surrogate {
    Eigen::VectorXd weight, linear, gram;
    double size = 0;      // the r that it was fitted for
    double log_rest = 0;  // the log posterior's terms in r alone
  };

  /// Whether the surrogate changes with the block's hyperparameters.
  bool moves() const;
  void fit(Surrogate& surrogate, const Eigen::VectorXd& free);
  void evaluate(Point& point, const BlockFactor& factor, const Surrogate& surrogate, bool with_residual);

  BlockState& state_;
  Surrogate surrogate_, candidate_;
  double log_marginal_ = 0, candidate_log_marginal_ = 0;
  bool entered_ = false, fitted_ = false;
};

}  // namespace gibbous
