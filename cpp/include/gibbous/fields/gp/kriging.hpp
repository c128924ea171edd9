// Kriging carries a fitted Gaussian process to new points: given the sites near it, a point's value is
// normal, with a mean that is a weighted sum of theirs (Cressie 1993).
#pragma once

#include <climits>
#include <cstdint>
#include <memory>

#include "gibbous/fields/gp/covariance.hpp"
#include "gibbous/fields/gp/neighbours.hpp"
#include "gibbous/mcmc/diagnostics.hpp"

namespace gibbous {

/// Draws of a NearestNeighbourGP at new points, one for each posterior draw.
///
/// Each point is conditioned on its nearest known sites. Its noise depends only on the seed and its
/// coordinates, so the order of the points, their division among calls and the threads change nothing.
/// Kriging weights are interpolated in log range among the draws, to within about 1e-5 sigma.
class Kriging {
 public:
  /// A row of `draws` is sigma, the range and the value at each site, as the term reports them.
  /// With no sites, the points are drawn from the prior.
  Kriging(const Points& sites, Covariance covariance, int n_neighbours, const DrawsView& draws,
          std::uint64_t seed);
  Kriging(Kriging&&) noexcept;
  Kriging& operator=(Kriging&&) noexcept;
  ~Kriging();

  /// Draws by points. A known site has its own value, and other points are independent given the known sites.
  Eigen::MatrixXd draw(const Points& points, Workers& workers) const;
  Eigen::MatrixXd draw(const Points& points) const;

  /// A copy that also knows `points`, each drawn given the sites and the points before it in max-min order,
  /// which gives sums over the points the right spread. It holds all their draws. With `most`, it takes only
  /// so many, which cover the region evenly: sums over groups smaller than their spacing are then too narrow.
  Kriging with_joint_draws(const Points& points, int most, Workers& workers) const;
  Kriging with_joint_draws(const Points& points, int most = INT_MAX) const;

  /// Draws by points, for distinct new points. Each is drawn given the sites and the points before it, from
  /// the caller's standard normal `noise` (draws by points), in which the result is linear.
  Eigen::MatrixXd colour(const Points& points, const Eigen::MatrixXd& noise, Workers& workers) const;

 private:
  struct Impl;
  explicit Kriging(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace gibbous
