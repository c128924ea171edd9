#include "gibbous/core/default_priors.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"

namespace gibbous {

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
  const auto quartile = [&](int k) { return values[(k * (count - 1) + 2) / 4]; };
  ColumnSpread spread{sd, false, 0};
  for (int k = 0; k < 4; ++k) {
    const double gap = quartile(k + 1) - quartile(k);
    if (gap > 0 && 8 * gap < sd && 4 * gap < spread.width) spread = {4 * gap, true, quartile(k) + gap / 2};
  }
  return spread;
}

}  // namespace gibbous
