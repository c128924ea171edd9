#include "gibbous/core/prior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "core/checks.hpp"

namespace gibbous {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kFarApart = 8;  // the ratio of positive bounds from which the map is a logarithm

double positive(const char* name, double value) {
  require(value > 0 && value < kInfinity, "a prior's ", name, " must be positive and finite, not ", value);
  return value;
}

}  // namespace

struct Prior::Table {
  std::vector<double> points, densities, masses;  // `masses` lie below each point

  std::size_t piece(double point) const {
    return std::upper_bound(points.begin() + 1, points.end() - 1, point) - points.begin() - 1;
  }
  double density(double point) const {
    const std::size_t k = piece(point);
    return std::lerp(densities[k], densities[k + 1], (point - points[k]) / (points[k + 1] - points[k]));
  }
  double cdf(double point) const {
    const std::size_t k = piece(point);
    return (masses[k] + (point - points[k]) * (densities[k] + density(point)) / 2) / masses.back();
  }
};

Prior::Prior(Kind kind, double first, double second, double from, double to)
    : kind_(kind), first_(first), second_(second), from_(from), to_(to), lower_(from), upper_(to) {}

Prior Prior::half_cauchy(double scale) {
  return {Kind::half_cauchy, positive("scale", scale), 0, 0, kInfinity};
}

Prior Prior::half_normal(double scale) {
  return {Kind::half_normal, positive("scale", scale), 0, 0, kInfinity};
}

Prior Prior::exponential(double rate) { return gamma(1, rate); }

Prior Prior::gamma(double shape, double rate) {
  return {Kind::gamma, positive("shape", shape), positive("rate", rate), 0, kInfinity};
}

Prior Prior::log_normal(double log_mean, double log_sd) {
  require(std::isfinite(log_mean), "a prior's log_mean must be finite, not ", log_mean);
  return {Kind::log_normal, log_mean, positive("log_sd", log_sd), 0, kInfinity};
}

Prior Prior::normal(double mean, double sd) {
  require(std::isfinite(mean), "a prior's mean must be finite, not ", mean);
  return {Kind::normal, mean, positive("sd", sd), -kInfinity, kInfinity};
}

Prior Prior::uniform(double lower, double upper) { return beta(1, 1, lower, upper); }

Prior Prior::beta(double a, double b, double lower, double upper) {
  require(lower < upper && std::isfinite(upper - lower),
          "a prior's bounds must be finite and increasing, not ", lower, " and ", upper);
  return {Kind::beta, positive("a", a), positive("b", b), lower, upper};
}

Prior Prior::tabulated(std::vector<double> points, std::vector<double> densities) {
  require(points.size() >= 2 && densities.size() == points.size(),
          "a tabulated prior needs a density at each of two or more points");
  for (const double density : densities) positive("density", density);
  std::vector<double> masses{0};
  for (std::size_t k = 1; k < points.size(); ++k) {
    const double step = positive("step from point to point", points[k] - points[k - 1]);
    masses.push_back(masses.back() + step * (densities[k - 1] + densities[k]) / 2);
  }
  Prior prior(Kind::tabulated, 0, 0, points.front(), points.back());
  prior.table_ = std::make_shared<Table>(Table{std::move(points), std::move(densities), std::move(masses)});
  return prior;
}

Prior Prior::on_power(double power) const {
  require(std::isfinite(power) && power != 0, "a prior's power must be finite and not 0");
  require(lower_ >= 0, "a prior on a power must not allow negative values");
  Prior moved = *this;
  moved.power_ *= power;
  moved.lower_ = std::pow(power > 0 ? lower_ : upper_, 1 / power);
  moved.upper_ = std::pow(power > 0 ? upper_ : lower_, 1 / power);
  return moved;
}

Prior Prior::truncated(double lower, double upper) const {
  Prior cut = *this;
  cut.lower_ = std::max(lower, lower_);
  cut.upper_ = std::min(upper, upper_);
  require(cut.lower_ < cut.upper_, "the prior has no mass between ", lower, " and ", upper);
  require(kind_ != Kind::normal || (std::isinf(cut.lower_) && std::isinf(cut.upper_)),
          "a normal prior takes no bounds");
  return cut;
}

double Prior::tail(double point, bool above) const {
  if (point <= from_ || point >= to_) return (point <= from_) == above;
  constexpr double kRoot2 = std::numbers::sqrt2;
  switch (kind_) {
    case Kind::half_cauchy:
      return 2 * std::numbers::inv_pi * std::atan(above ? first_ / point : point / first_);
    case Kind::half_normal:
      return above ? std::erfc(point / first_ / kRoot2) : std::erf(point / first_ / kRoot2);
    case Kind::gamma:
      return above ? Eigen::numext::igammac(first_, second_ * point)
                   : Eigen::numext::igamma(first_, second_ * point);
    case Kind::normal:
      return std::erfc((above ? 1 : -1) * (point - first_) / second_ / kRoot2) / 2;
    case Kind::log_normal:
      return std::erfc((above ? 1 : -1) * (std::log(point) - first_) / second_ / kRoot2) / 2;
    case Kind::beta:
      return above ? Eigen::numext::betainc(second_, first_, (to_ - point) / (to_ - from_))
                   : Eigen::numext::betainc(first_, second_, (point - from_) / (to_ - from_));
    case Kind::tabulated:
      return above ? 1 - table_->cdf(point) : table_->cdf(point);
  }
  return 0;
}

double Prior::cdf(double value) const {
  const auto point = [&](double at) { return std::pow(at, power_); };
  // Differences are taken in the nearer tail, where a truncated prior's little mass does not round away.
  const bool above = tail(point(power_ > 0 ? lower_ : upper_), true) < 0.5;
  const double start = tail(point(lower_), above);
  return (tail(point(std::clamp(value, lower_, upper_)), above) - start) /
         (tail(point(upper_), above) - start);
}

double Prior::quantile(double probability) const {
  require(probability >= 0 && probability <= 1, "a probability lies between 0 and 1, not ", probability);
  // Bisection, over all the free values that have a probability or an exponential that a double can hold.
  constexpr double kMostSds = 40, kLargestLog = 700;
  constexpr int kHalvings = 51;
  const bool normal = kind_ == Kind::normal;
  const double centre = normal ? first_ : 0, reach = normal ? kMostSds * second_ : kLargestLog;
  double low = centre - reach, high = centre + reach;
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double middle = (low + high) / 2;
    (cdf(constrain(middle)) < probability ? low : high) = middle;
  }
  return std::clamp(constrain(high), lower_, upper_);
}

Prior::Map Prior::map() const {
  if (kind_ == Kind::normal) return Map::identity;
  if (upper_ == kInfinity) return Map::shifted_log;
  const bool unbounded_density = kind_ == Kind::beta && std::min(first_, second_) < 1;
  return lower_ > 0 && upper_ >= kFarApart * lower_ && !unbounded_density ? Map::log : Map::logistic;
}

double Prior::constrain(double free) const {
  if (map() == Map::identity) return free;
  if (map() == Map::logistic) return lower_ + (upper_ - lower_) / (1 + std::exp(-free));
  return std::exp(free) + (map() == Map::log ? 0 : lower_);
}

double Prior::unconstrain(double value) const {
  if (map() == Map::identity) return value;
  if (map() == Map::logistic) return std::log((value - lower_) / (upper_ - value));
  return std::log(value - (map() == Map::log ? 0 : lower_));
}

double Prior::free_near(double value) const {
  if (value > lower_ && value < upper_) return unconstrain(value);
  return map() == Map::log ? (std::log(lower_) + std::log(upper_)) / 2 : 0;
}

double Prior::log_density(double free) const {
  double value = constrain(free);
  if (!(value > lower_ && value < upper_)) return -kInfinity;
  double jacobian =
      map() == Map::logistic ? -std::abs(free) - 2 * std::log1p(std::exp(-std::abs(free))) : free;
  if (power_ != 1) {
    const double log_value = std::log(value);
    jacobian += (power_ - 1) * log_value;
    value = std::exp(power_ * log_value);
  }
  const auto square = [](double x) { return x * x; };
  switch (kind_) {
    case Kind::half_cauchy:
      return jacobian - std::log1p(square(value / first_));
    case Kind::half_normal:
      return jacobian - square(value / first_) / 2;
    case Kind::gamma:
      return jacobian + (first_ - 1) * std::log(value) - second_ * value;
    case Kind::log_normal:
      return jacobian - std::log(value) - square((std::log(value) - first_) / second_) / 2;
    case Kind::normal:
      return -square((value - first_) / second_) / 2;
    case Kind::beta:
      return jacobian + (first_ - 1) * std::log(value - from_) + (second_ - 1) * std::log(to_ - value);
    case Kind::tabulated:
      return jacobian + std::log(table_->density(value));
  }
  return -kInfinity;
}

}  // namespace gibbous
