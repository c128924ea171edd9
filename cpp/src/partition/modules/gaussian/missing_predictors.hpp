#pragma once

#include <Eigen/Core>
#include <vector>

namespace gibbous {

/// The law of each row's missing predictors given its others, under one normal that is fitted to the rows.
struct MissingPredictors {
  struct Row {
    int item;
    std::vector<int> columns;
    Eigen::VectorXd mean;
    Eigen::MatrixXd root;  ///< the values are mean + root * standard normals
  };

  /// The first `n_fitted` rows of X are the ones that the normal is fitted to. NaN is missing.
  MissingPredictors(const Eigen::MatrixXd& X, int n_fitted);

  std::vector<Row> rows;  ///< the incomplete ones, in order
};

}  // namespace gibbous
