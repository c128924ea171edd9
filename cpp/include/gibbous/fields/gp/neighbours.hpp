// Neighbour search and max-min ordering, each in about n log n. A nearest-neighbour Gaussian process needs
// both: an order in which early sites cover the whole map, and each site's nearest earlier ones.
//
// Distances that agree to about one part in 100,000 may count as tied, and ties go to the earlier point. So
// rounding cannot reorder a lattice, and results survive a change of units or origin.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "gibbous/core/workers.hpp"

namespace gibbous {

/// A row for each point, and one to three columns of finite coordinates, at most 1e150 in size.
using Points = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
/// A row of indices for each point, nearest first, and then -1 where there are too few.
using NeighbourTable = Eigen::Matrix<int, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The `k` sites nearest to each point.
NeighbourTable nearest_neighbours(const Points& sites, const Points& points, int k, Workers& workers);
NeighbourTable nearest_neighbours(const Points& sites, const Points& points, int k);

/// For each point, the `k` nearest among those before it.
NeighbourTable earlier_neighbours(const Points& points, int k, Workers& workers);
NeighbourTable earlier_neighbours(const Points& points, int k);

/// Starts at the point nearest to the centroid, and goes on to whichever is farthest from all those taken
/// (Guinness 2018).
std::vector<int> max_min_order(const Points& points, Workers& workers);
std::vector<int> max_min_order(const Points& points);

}  // namespace gibbous
