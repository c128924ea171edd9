#include "likelihoods/row_columns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"

namespace gibbous {

std::vector<int> order_by_unit(const Observations& observations) {
  const std::vector<int>& units = observations.units;
  std::vector<int> rows(observations.y.size()), order;
  std::iota(rows.begin(), rows.end(), 0);
  if (units.empty()) return rows;
  std::ranges::stable_sort(rows, {}, [&](int row) { return units[row]; });
  for (auto begin = rows.begin(); begin != rows.end();) {
    const auto end = std::find_if(begin, rows.end(), [&](int row) { return units[row] != units[*begin]; });
    require(end - begin <= Batch::kMostRows, "a unit may have at most ", Batch::kMostRows,
            " rows, but that of row ", *begin, " has ", end - begin);
    const auto room = Batch::kMostRows - std::ssize(order) % Batch::kMostRows;
    if (end - begin > room) order.insert(order.end(), room, -1);
    order.insert(order.end(), begin, end);
    begin = end;
  }
  return order;
}

RowColumns::RowColumns(Eigen::Index size, const Observations& observations)
    : y(Eigen::VectorXd::Zero(size)),
      upper(Eigen::VectorXd::Zero(observations.upper.size() > 0 ? size : 0)),
      trials(y),
      weight(y),
      ends_unit(Eigen::VectorXd::Ones(size)) {}

void RowColumns::set(Eigen::Index at, const Observations& observations, int row, int next_row) {
  const auto& units = observations.units;
  if (!units.empty()) {
    ends_unit[at] = next_row < 0 || units[next_row] != units[row];
    weight[at] = 1;  // the last row carries its unit's likelihood, even if it is missing itself
  }
  if (std::isnan(observations.y[row])) return;
  y[at] = observations.y[row];
  if (upper.size() > 0) upper[at] = observations.upper[row];
  trials[at] = observations.trials.size() > 0 ? observations.trials[row] : 1;
  if (units.empty() && trials[at] > 0)
    weight[at] = observations.weights.size() > 0 ? observations.weights[row] : 1;
}

}  // namespace gibbous
