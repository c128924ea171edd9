// The pieces in which sparse matrices and linear constraints are described.
#pragma once

#include <vector>

namespace gibbous {

/// A position in the lower triangle of a symmetric matrix: row >= column.
struct Entry {
  int row, column;
};

/// sum_k weight[k] * x[index[k]] = 0.
struct Constraint {
  std::vector<int> index;
  std::vector<double> weight;
};

}  // namespace gibbous
