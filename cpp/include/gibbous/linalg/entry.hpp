// The pieces in which sparse matrices and linear constraints are described.
#pragma once

#include <span>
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

/// How to factor a large field at a cost linear in its size. Once the values before it are integrated out, a
/// value must be nearly independent of the later ones given a few that are near it. That only sets how well
/// the sampler mixes: what the factor leaves out enters every acceptance test.
struct Screening {
  std::vector<int> order;  ///< of elimination; empty for a field that is factored in full
  std::vector<int> near;   ///< for each value, equally many later ones, nearest first; -1 fills gaps

  std::span<const int> near_to(int value) const {
    const std::size_t count = near.size() / order.size();
    return std::span(near).subspan(value * count, count);
  }
};

}  // namespace gibbous
