#include "gibbous/fields/gp/neighbours.hpp"

#include <algorithm>
#include <numeric>

#include "core/checks.hpp"
#include "fields/gp/kd_tree.hpp"

namespace gibbous {
namespace {

/// Searches for the points in the given order, among all sites or among those of lower index.
NeighbourTable search_all(const KdTree& tree, const Points& points, const std::vector<int>& order, int k,
                          bool earlier_only, Workers& workers) {
  require(k >= 0 && k <= 10'000, "the number of neighbours must be between 0 and 10000, not ", k);
  require(points.rows() * k <= 2'000'000'000, "a table of ", points.rows(), " points by ", k,
          " neighbours is past the limit of 2e9 entries");
  constexpr int kPerTask = 256;
  const int n = static_cast<int>(points.rows());
  NeighbourTable table = NeighbourTable::Constant(n, k, -1);
  workers.for_each((n + kPerTask - 1) / kPerTask, [&](int task) {
    std::vector<KdTree::Key> found;
    for (const int i : std::span(order).subspan(task * kPerTask, std::min(kPerTask, n - task * kPerTask))) {
      workers.checkpoint();
      tree.search(&points(i, 0), k, found, earlier_only ? i : INT_MAX);
      std::ranges::transform(found, table.data() + Eigen::Index{i} * k, KdTree::index_of);
    }
  });
  return table;
}

}  // namespace

NeighbourTable nearest_neighbours(const Points& sites, const Points& points, int k, Workers& workers) {
  check_points(sites, "sites");
  check_points(points, "points");
  require(points.cols() == sites.cols(), "points have ", points.cols(), " columns, but sites have ",
          sites.cols());
  std::vector<int> order(points.rows());
  std::iota(order.begin(), order.end(), 0);
  return search_all(KdTree(sites, workers), points, order, k, false, workers);
}

NeighbourTable earlier_neighbours(const Points& points, int k, Workers& workers) {
  check_points(points, "points");
  const KdTree tree(points, workers);
  return search_all(tree, points, tree.spatial_order(), k, true, workers);
}

std::vector<int> max_min_order(const Points& points, Workers& workers) {
  check_points(points, "points");
  return KdTree(points, workers).max_min_order(INT_MAX, workers);
}

NeighbourTable nearest_neighbours(const Points& sites, const Points& points, int k) {
  Workers workers;
  return nearest_neighbours(sites, points, k, workers);
}

NeighbourTable earlier_neighbours(const Points& points, int k) {
  Workers workers;
  return earlier_neighbours(points, k, workers);
}

std::vector<int> max_min_order(const Points& points) {
  Workers workers;
  return max_min_order(points, workers);
}

}  // namespace gibbous
