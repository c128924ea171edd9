#include "mixed/own_parameters.hpp"

#include <cmath>
#include <numeric>

namespace gibbous {

OwnParameters::OwnParameters(const Likelihood::Traits& traits, int first, double unit)
    : parameters_(traits.parameters), first_(first), cuts_(traits.has_cuts), unit_(unit) {}

std::vector<int> OwnParameters::positions() const {
  std::vector<int> positions(size());
  std::iota(positions.begin(), positions.end(), first_);
  return positions;
}

Warp OwnParameters::warp(int k) const {
  return cuts_ && k == 0 ? Warp() : Warp::one_tail(parameters_[k].spread_power);
}

double OwnParameters::value(int k, const Eigen::VectorXd& free, double previous) const {
  return is_gap(k) ? previous + std::exp(free[first_ + k]) : parameters_[k].prior.constrain(free[first_ + k]);
}

void OwnParameters::set_typical(Eigen::VectorXd& free) const {
  // Cuts carry the level, which an offset can put anywhere. Their priors say where.
  double level = 0;
  for (int k = 0; cuts_ && k < size(); ++k) level += parameters_[k].prior.quantile(0.5) / size();
  for (int k = 0; k < size(); ++k) {
    free[first_ + k] = is_gap(k) ? std::log(parameters_[k].typical - parameters_[k - 1].typical)
                                 : parameters_[k].prior.free_near(level + unit_ * parameters_[k].typical);
  }
}

void OwnParameters::constrain(const Eigen::VectorXd& free, Eigen::VectorXd& hyper) const {
  double previous = 0;
  for (int k = 0; k < size(); ++k) previous = hyper[first_ + k] = value(k, free, previous);
}

void OwnParameters::unconstrain(const Eigen::VectorXd& hyper, Eigen::VectorXd& free) const {
  for (int k = 0, j = first_; k < size(); ++k, ++j)
    free[j] = is_gap(k) ? std::log(hyper[j] - hyper[j - 1]) : parameters_[k].prior.unconstrain(hyper[j]);
}

double OwnParameters::log_prior(const Eigen::VectorXd& free) const {
  double total = 0, current = 0;
  for (int k = 0; k < size(); ++k) {
    const double previous = current, at = free[first_ + k];
    current = value(k, free, previous);
    if (is_gap(k) && !(current > previous)) return -HUGE_VAL;
    // A cut's prior is on the real line, where its map is the identity.
    total +=
        is_gap(k) ? parameters_[k].prior.log_density(current) + at : parameters_[k].prior.log_density(at);
  }
  return total;
}

void OwnParameters::fill(const Eigen::VectorXd& free, ParameterColumns& columns) const {
  columns.values_.resize(Batch::kMostRows, size());
  columns.pointers_.resize(size());
  double current = 0;
  for (int k = 0; k < size(); ++k) {
    current = value(k, free, current);
    columns.values_.col(k).setConstant(cuts_ ? current : std::log(current / unit_));
    columns.pointers_[k] = columns.values_.col(k).data();
  }
}

}  // namespace gibbous
