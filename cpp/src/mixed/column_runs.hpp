// A design matrix does not say which columns form a factor, but its zeros do.
#pragma once

#include <vector>

#include "gibbous/mixed/coefficient_prior.hpp"

namespace gibbous {

constexpr int kMostDenseColumns = 2000;

/// Adjacent columns that share no row: a factor's dummies, or their products with a covariate.
struct ColumnRun {
  int first, count;

  /// A long run is kept sparse. A short one is as fast dense, and can then be drawn with every block.
  bool is_long() const { return count > 32; }
};

/// Cuts X into the longest runs, from the left. Columns of different `kinds`, if given, never share a run,
/// and one of a negative kind stands alone.
inline std::vector<ColumnRun> column_runs(const SparseMatrix& X, const std::vector<int>& kinds = {}) {
  std::vector<ColumnRun> runs;
  std::vector<int> last_column(X.rows(), -1);
  for (int j = 0; j < X.cols(); ++j) {
    bool joins = j > 0 && (kinds.empty() || (kinds[j] >= 0 && kinds[j] == kinds[j - 1]));
    for (SparseMatrix::InnerIterator entry(X, j); entry; ++entry) {
      joins = joins && last_column[entry.row()] < runs.back().first;
      last_column[entry.row()] = j;
    }
    if (!joins) runs.push_back({j, 0});
    ++runs.back().count;
  }
  return runs;
}

/// X t, at a cost that only t's non-zero entries add to.
inline Eigen::VectorXd combine_columns(const SparseMatrix& X, const Eigen::VectorXd& t) {
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(X.rows());
  for (int j = 0; j < X.cols(); ++j) {
    if (t[j] == 0) continue;
    const double* values = X.valuePtr() + X.outerIndexPtr()[j];
    if (X.col(j).nonZeros() == X.rows()) {
      sum += t[j] * Eigen::Map<const Eigen::VectorXd>(values, X.rows());
    } else {
      sum += t[j] * X.col(j);
    }
  }
  return sum;
}

/// Throws unless X has a row and a column, and only finite values.
void check_design(const SparseMatrix& X);

}  // namespace gibbous
