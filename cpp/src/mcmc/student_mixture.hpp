#pragma once

#include <Eigen/Core>
#include <vector>

#include "gibbous/core/random.hpp"
#include "mcmc/archive.hpp"

namespace gibbous {

/// A mixture of multivariate t distributions, as a stand-in for a posterior of a few dimensions.
class StudentMixture {
 public:
  /// One component.
  StudentMixture(const Eigen::VectorXd& centre, const Eigen::MatrixXd& scatter);
  /// Fitted by expectation-maximisation to the columns of `points`, with each component's scatter shrunk
  /// towards `shape` / n_components by a few points' worth.
  StudentMixture(const Eigen::MatrixXd& points, const Eigen::MatrixXd& shape, int n_components);

  /// Gives `share` of the mass to copies of `bulk`'s first component, stretched along each axis in turn and
  /// along all. They reach tails that the points missed, such as the long one of a log scale near 0.
  void add_tails(const StudentMixture& bulk, const Eigen::VectorXd& stretch, double share);

  void draw(Rng& rng, Eigen::VectorXd& point) const;
  /// Adds normal noise with the first component's scatter, times `step`^2.
  void perturb(Rng& rng, double step, Eigen::VectorXd& point) const;
  /// Up to a constant.
  double density(const Eigen::VectorXd& point) const;

  void visit(Archive& archive) { archive(components_); }

 private:
  struct Component {
    double share, height;  // height: share / sqrt(det scatter)
    Eigen::VectorXd centre;
    Eigen::MatrixXd scatter;
    Eigen::MatrixXd root;  // the scatter's Cholesky factor, with reciprocals on its diagonal

    void visit(Archive& archive) { archive(share, height, centre, scatter, root); }
    void set_scatter(Eigen::MatrixXd lower_triangle);
    void add_noise(Rng& rng, double step, Eigen::VectorXd& point) const;
  };

  /// The component's density, and the expected precision of the point given that it belongs there.
  std::pair<double, double> weigh(const Component& component, const double* point) const;

  std::vector<Component> components_;
  mutable Eigen::VectorXd whitened_;
};

}  // namespace gibbous
