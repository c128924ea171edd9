#pragma once

#include <Eigen/Core>
#include <vector>

namespace gibbous {

/// What was seen in each row. All but y may be empty.
struct Observations {
  Eigen::VectorXd y;        ///< NaN marks a row that adds nothing to the likelihood
  Eigen::VectorXd trials;   ///< for a family that has them; empty means ones
  Eigen::VectorXd upper;    ///< for a censored family: the response lies between y and this, ends included
  Eigen::VectorXd weights;  ///< each multiplies its row's log likelihood
  std::vector<int> units;   ///< for a family whose rows are not independent: each row's unit, from 0
};

}  // namespace gibbous
