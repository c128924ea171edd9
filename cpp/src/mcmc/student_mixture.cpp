#include "mcmc/student_mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/cholesky_kernels.hpp"

namespace gibbous {
namespace {

constexpr int kDegrees = 6;
constexpr int kFittingRounds = 8;

/// Shares the points out in equal slices along the coordinate that is most skewed.
Eigen::MatrixXd first_memberships(const Eigen::MatrixXd& points, const Eigen::VectorXd& scale,
                                  int n_components) {
  Eigen::Index axis = 0;
  const Eigen::VectorXd mean = points.rowwise().mean();
  ((points.colwise() - mean).array().colwise() / scale.array()).cube().rowwise().sum().abs().maxCoeff(&axis);
  std::vector<Eigen::Index> order(points.cols());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Eigen::Index i) { return points(axis, i); });
  Eigen::MatrixXd membership = Eigen::MatrixXd::Zero(n_components, points.cols());
  for (Eigen::Index rank = 0; rank < points.cols(); ++rank)
    membership(rank * n_components / points.cols(), order[rank]) = 1;
  return membership;
}

}  // namespace

void StudentMixture::Component::set_scatter(Eigen::MatrixXd lower_triangle) {
  root = scatter = std::move(lower_triangle);
  const int d = static_cast<int>(root.rows());
  height = share * std::exp(-cholesky_kernels().factorize_panel(root.data(), d, d, d, 1));
}

void StudentMixture::Component::add_noise(Rng& rng, double step, Eigen::VectorXd& point) const {
  for (Eigen::Index j = 0; j < point.size(); ++j) {
    const double noise = step * rng.normal();
    point[j] += noise / root(j, j);
    for (Eigen::Index i = j + 1; i < point.size(); ++i) point[i] += root(i, j) * noise;
  }
}

StudentMixture::StudentMixture(const Eigen::VectorXd& centre, const Eigen::MatrixXd& scatter)
    : components_{{1, 1, centre, {}, {}}}, whitened_(centre.size()) {
  components_[0].set_scatter(scatter);
}

StudentMixture::StudentMixture(const Eigen::MatrixXd& points, const Eigen::MatrixXd& shape, int n_components)
    : components_(n_components), whitened_(points.rows()) {
  const Eigen::Index d = points.rows(), n = points.cols();
  const double prior_points = 2 + static_cast<double>(d);
  Eigen::MatrixXd membership = first_memberships(points, shape.diagonal().cwiseSqrt(), n_components),
                  precision = membership;
  for (int round = 0;; ++round) {
    for (int k = 0; k < n_components; ++k) {
      Component& component = components_[k];
      const double count = membership.row(k).sum() + 1e-9, total_precision = precision.row(k).sum() + 1e-9;
      component.share = (count + 1) / static_cast<double>(n + n_components);
      component.centre = 1e-9 * points.col(0);
      for (Eigen::Index i = 0; i < n; ++i) component.centre += precision(k, i) * points.col(i);
      component.centre /= total_precision;
      Eigen::MatrixXd scatter = prior_points / n_components * shape;
      for (Eigen::Index i = 0; i < n; ++i) {
        whitened_ = points.col(i) - component.centre;
        for (Eigen::Index a = 0; a < d; ++a) {
          for (Eigen::Index b = a; b < d; ++b) scatter(b, a) += precision(k, i) * whitened_[a] * whitened_[b];
        }
      }
      component.set_scatter(scatter / (count + prior_points));
    }
    if (round == (n_components == 1 ? 0 : kFittingRounds)) return;
    for (Eigen::Index i = 0; i < n; ++i) {
      for (int k = 0; k < n_components; ++k)
        std::tie(membership(k, i), precision(k, i)) = weigh(components_[k], &points(0, i));
      membership.col(i) /= membership.col(i).sum() + 1e-300;
      precision.col(i).array() *= membership.col(i).array();
    }
  }
}

void StudentMixture::add_tails(const StudentMixture& bulk, const Eigen::VectorXd& stretch, double share) {
  for (auto& component : components_) {
    component.share *= 1 - share;
    component.height *= 1 - share;
  }
  const Eigen::Index d = stretch.size();
  const Eigen::MatrixXd whole = bulk.components_[0].scatter.selfadjointView<Eigen::Lower>();
  const auto add = [&](const Eigen::MatrixXd& extra_scatter) {
    components_.push_back(bulk.components_[0]);
    components_.back().share = share / static_cast<double>(2 * d + 1);
    components_.back().set_scatter(whole + extra_scatter);
  };
  add(3 * whole);
  for (Eigen::Index axis = 0; axis < d; ++axis) {
    // The other coordinates stay put, or follow their regression on this one.
    for (const Eigen::VectorXd& direction : {Eigen::VectorXd(Eigen::VectorXd::Unit(d, axis)),
                                             Eigen::VectorXd(whole.col(axis) / whole(axis, axis))}) {
      add(stretch[axis] * stretch[axis] * direction.lazyProduct(direction.transpose()));
    }
  }
}

std::pair<double, double> StudentMixture::weigh(const Component& component, const double* point) const {
  const Eigen::Index d = whitened_.size();
  double distance2 = 0;
  for (Eigen::Index i = 0; i < d; ++i) {
    double value = point[i] - component.centre[i];
    for (Eigen::Index j = 0; j < i; ++j) value -= component.root(i, j) * whitened_[j];
    whitened_[i] = value * component.root(i, i);
    distance2 += whitened_[i] * whitened_[i];
  }
  const double nearness = kDegrees / (kDegrees + distance2);
  double density = d % 2 == 1 ? component.height * std::sqrt(nearness) : component.height;
  for (Eigen::Index power = 0; power < (kDegrees + d) / 2; ++power) density *= nearness;
  return {density, nearness * static_cast<double>(kDegrees + d) / kDegrees};
}

void StudentMixture::draw(Rng& rng, Eigen::VectorXd& point) const {
  auto component = components_.begin();
  for (double left = rng.uniform() - component->share; left > 0 && component + 1 != components_.end();) {
    left -= (++component)->share;
  }
  double product = 1;  // of uniforms: -2 log of it is chi-squared
  for (int k = 0; k < kDegrees / 2; ++k) product *= rng.uniform();
  point = component->centre;
  component->add_noise(rng, std::sqrt(kDegrees / (-2 * std::log(product))), point);
}

void StudentMixture::perturb(Rng& rng, double step, Eigen::VectorXd& point) const {
  components_[0].add_noise(rng, step, point);
}

double StudentMixture::density(const Eigen::VectorXd& point) const {
  double total = 0;
  for (const auto& component : components_) total += weigh(component, point.data()).first;
  return total;
}

}  // namespace gibbous
