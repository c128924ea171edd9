#include "fields/gp/kd_tree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/checks.hpp"

namespace gibbous {
namespace {

constexpr int kLeafSize = 12;
constexpr KdTree::Key kIndexBits = 0xffffffff;

/// Keeps 16 bits of the mantissa.
KdTree::Key distance_key(double x, double y, double z) {
  return std::bit_cast<KdTree::Key>(x * x + y * y + z * z) >> 36 << 36;
}

KdTree::Key distance_key(const std::array<double, 3>& a, const std::array<double, 3>& b) {
  return distance_key(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

}  // namespace

void check_points(const Points& points, const char* name) {
  require(points.cols() >= 1 && points.cols() <= 3, name, " must have 1, 2 or 3 columns, not ",
          points.cols());
  require(points.rows() <= 1'000'000'000, name, " must have at most 1e9 rows");
  for (Eigen::Index k = 0; k < points.size(); ++k) {
    require(std::abs(points(k)) <= 1e150, name, " must be finite and at most 1e150 in size, but row ",
            k / points.cols(), " has ", points(k));
  }
}

KdTree::KdTree(const Points& points, const Workers& workers) : n_axes_(static_cast<int>(points.cols())) {
  if (points.rows() == 0) return;
  double extent = 1e-290;
  for (int axis = 0; axis < n_axes_; ++axis) {
    origin_[axis] = points.col(axis).minCoeff();
    extent = std::max(extent, points.col(axis).maxCoeff() - origin_[axis]);
  }
  scale_ = 1.0471975511965976 / extent;  // irrational, to keep a lattice's distances off the rounding edges
  items_.reserve(points.rows());
  for (int i = 0; i < points.rows(); ++i) items_.push_back({normalise(&points(i, 0)), i});
  build(0, static_cast<int>(items_.size()), workers);
}

KdTree::Position KdTree::normalise(const double* point) const {
  Position at{};
  for (int axis = 0; axis < n_axes_; ++axis) at[axis] = (point[axis] - origin_[axis]) * scale_;
  return at;
}

void KdTree::build(int begin, int end, const Workers& workers) {
  workers.checkpoint();
  Node node{items_[begin].at, items_[begin].at, begin, end, INT_MAX, 0};
  for (int k = begin; k < end; ++k) {
    node.least_index = std::min(node.least_index, items_[k].index);
    for (int axis = 0; axis < 3; ++axis) {
      node.low[axis] = std::min(node.low[axis], items_[k].at[axis]);
      node.high[axis] = std::max(node.high[axis], items_[k].at[axis]);
    }
  }
  const auto position = nodes_.size();
  nodes_.push_back(node);
  if (end - begin <= kLeafSize) return;
  int widest = 0;
  for (int axis = 1; axis < 3; ++axis) {
    if (node.high[axis] - node.low[axis] > node.high[widest] - node.low[widest]) widest = axis;
  }
  const int middle = begin + (end - begin) / 2;
  std::nth_element(items_.begin() + begin, items_.begin() + middle, items_.begin() + end,
                   [widest](const Item& a, const Item& b) { return a.at[widest] < b.at[widest]; });
  build(begin, middle, workers);
  nodes_[position].right = static_cast<int>(nodes_.size());
  build(middle, end, workers);
}

/// No point of the node has a smaller key.
KdTree::Key KdTree::bound(int node, const Position& at) const {
  const Node& box = nodes_[node];
  const auto gap = [&](int axis) {
    return at[axis] - std::min(std::max(at[axis], box.low[axis]), box.high[axis]);
  };
  return distance_key(gap(0), gap(1), gap(2)) | box.least_index;
}

struct KdTree::Query {
  Position at;
  int limit;
  std::span<Key> best;  // ascending
};

void KdTree::descend(int node, Query& query) const {
  const Node& here = nodes_[node];
  if (here.least_index >= query.limit) return;
  if (here.right == 0) {
    for (int k = here.begin; k < here.end; ++k) {
      const Key key = distance_key(items_[k].at, query.at) | items_[k].index;
      if (items_[k].index >= query.limit || key >= query.best.back()) continue;
      std::size_t slot = query.best.size() - 1;
      for (; slot > 0 && query.best[slot - 1] > key; --slot) query.best[slot] = query.best[slot - 1];
      query.best[slot] = key;
    }
    return;
  }
  std::pair near{bound(node + 1, query.at), node + 1}, far{bound(here.right, query.at), here.right};
  if (far.first < near.first) std::swap(near, far);
  if (near.first < query.best.back()) descend(near.second, query);
  if (far.first < query.best.back()) descend(far.second, query);
}

void KdTree::search(const double* point, int k, std::vector<Key>& found, int limit) const {
  found.assign(std::min({k, limit, static_cast<int>(items_.size())}), ~Key{0});
  if (found.empty()) return;
  Query query{normalise(point), limit, found};
  descend(0, query);
}

/// Each point's distance from those taken, and the largest in each node. Indices are inverted here, so that
/// the largest key is the earliest of the farthest points.
class KdTree::Farthest {
 public:
  explicit Farthest(const KdTree& tree)
      : tree_(tree), of_item_(tree.items_.size(), ~Key{0}), of_node_(tree.nodes_.size(), ~Key{0}) {}

  /// The farthest point, or -1 if all that are left coincide with one that is taken.
  int next() const { return of_node_[0] > kIndexBits ? index_of(~of_node_[0]) : -1; }

  Key take(const Position& at, int node = 0) {
    if ((tree_.bound(node, at) | kIndexBits) >= of_node_[node]) return of_node_[node];
    const Node& here = tree_.nodes_[node];
    if (here.right != 0) return of_node_[node] = std::max(take(at, node + 1), take(at, here.right));
    Key largest = 0;
    for (int k = here.begin; k < here.end; ++k) {
      const Item& item = tree_.items_[k];
      of_item_[k] = std::min(of_item_[k], distance_key(item.at, at) | (kIndexBits - item.index));
      largest = std::max(largest, of_item_[k]);
    }
    return of_node_[node] = largest;
  }

 private:
  const KdTree& tree_;
  std::vector<Key> of_item_, of_node_;
};

std::vector<int> KdTree::max_min_order(int count, const Workers& workers) const {
  const int n = static_cast<int>(items_.size());
  count = std::min(count, n);
  std::vector<int> order, slot(n);
  if (count == 0) return order;
  Position centroid{};
  for (int k = 0; k < n; ++k) {
    slot[items_[k].index] = k;
    for (int axis = 0; axis < 3; ++axis) centroid[axis] += items_[k].at[axis] / n;
  }
  Key central = ~Key{0};
  Query query{centroid, n, {&central, 1}};
  descend(0, query);

  Farthest farthest(*this);
  for (int index = index_of(central); index >= 0 && std::ssize(order) < count; index = farthest.next()) {
    workers.checkpoint();
    order.push_back(index);
    farthest.take(items_[std::exchange(slot[index], -1)].at);
  }
  for (int index = 0; std::ssize(order) < count; ++index) {
    if (slot[index] >= 0) order.push_back(index);
  }
  return order;
}

std::vector<int> KdTree::spatial_order() const {
  std::vector<int> order(items_.size());
  std::ranges::transform(items_, order.begin(), &Item::index);
  return order;
}

}  // namespace gibbous
