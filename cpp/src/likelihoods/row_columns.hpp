#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "gibbous/likelihoods/batch.hpp"
#include "gibbous/likelihoods/observations.hpp"

namespace gibbous {

/// Lays rows out so that each unit's are together, in their own order, and none lies across two batches. -1
/// fills the gaps. Without units it is 0, 1, 2, ...
std::vector<int> order_by_unit(const Observations& observations);

/// The data that batches point into. It starts as padding.
struct RowColumns {
  explicit RowColumns(Eigen::Index size, const Observations& observations);

  /// Row `row` of the observations goes to position `at`, unless it is missing. `next_row` follows it there,
  /// or is -1.
  void set(Eigen::Index at, const Observations& observations, int row, int next_row = -1);

  Batch batch(Eigen::Index begin, int n, const double* const* eta, const double* const* parameter) const {
    return {n,
            y.data() + begin,
            (upper.size() > 0 ? upper : y).data() + begin,
            trials.data() + begin,
            weight.data() + begin,
            ends_unit.data() + begin,
            eta,
            parameter,
            true};
  }

  Eigen::VectorXd y, upper, trials, weight, ends_unit;
};

}  // namespace gibbous
