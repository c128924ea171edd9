#include "gibbous/core/default_priors.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"

namespace gibbous {
namespace {

constexpr double kLeastSkewedRatio = 2.25;  // of the sd to the median deviation; a normal column has 1.5
constexpr int kCrowdShare = 16;             // a crowd holds one in so many of the distinct values

}  // namespace

double default_scale(double n_levels) { return std::clamp(n_levels / 6, 0.5, 2.5); }

ColumnSpread column_spread(Eigen::VectorXd column) {
  require(column.size() > 0 && column.allFinite(), "a column needs at least one value, and only finite ones");
  double* values = column.data();
  std::sort(values, values + column.size());
  const double range = values[column.size() - 1] - values[0], largest = column.cwiseAbs().maxCoeff();
  const double rounding = std::max(1e-10 * range, 1e-14 * largest);
  const Eigen::Index count =
      std::unique(values, values + column.size(), [&](double a, double b) { return b - a <= rounding; }) -
      values;
  if (count == 1) return {largest > 0 ? largest : 1, false, 0};
  if (count == 2) return {range, false, 0};

  const auto distinct = column.head(count).array();
  const double squares = ((distinct - distinct.mean()) / range).square().sum();
  const double sd = range * std::sqrt(squares / static_cast<double>(count - 1));
  Eigen::ArrayXd deviations = (distinct - (values[(count - 1) / 2] + values[count / 2]) / 2).abs();
  std::nth_element(deviations.begin(), deviations.begin() + (count - 1) / 2, deviations.end());
  const double median_deviation = deviations[(count - 1) / 2];
  if (sd <= kLeastSkewedRatio * median_deviation) return {sd, false, 0};

  const Eigen::Index span = std::max<Eigen::Index>(1, count / kCrowdShare);
  Eigen::Index first = 0;
  (distinct.tail(count - span) - distinct.head(count - span)).minCoeff(&first);
  const double least_gap = (distinct.tail(count - 1) - distinct.head(count - 1)).minCoeff();
  return {std::max(2 * median_deviation * (median_deviation / sd), least_gap), true,
          (values[first] + values[first + span]) / 2};
}

}  // namespace gibbous
