#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <span>

#include "gibbous/fields/gp/neighbours.hpp"

namespace gibbous {

/// Throws std::invalid_argument unless `points` keeps the contract of its type.
void check_points(const Points& points, const char* name);

class KdTree {
 public:
  /// A rounded squared distance in the upper half, and a point's index in the lower: one comparison orders
  /// by both.
  using Key = std::uint64_t;
  static int index_of(Key key) { return static_cast<int>(key & 0xffffffff); }

  /// The points must have passed check_points.
  KdTree(const Points& points, const Workers& workers);

  /// Fills `found` with the `k` nearest of the points whose index is below `limit`, nearest first.
  void search(const double* point, int k, std::vector<Key>& found, int limit = INT_MAX) const;
  /// The start of the max-min order, up to `count` points.
  std::vector<int> max_min_order(int count, const Workers& workers) const;
  /// An order in which near points tend to follow each other.
  std::vector<int> spatial_order() const;

 private:
  using Position = std::array<double, 3>;
  struct Item {
    Position at;
    int index;
  };
  struct Node {
    Position low, high;
    int begin, end, least_index;
    int right;  // 0 for a leaf; the left child is the next node
  };
  struct Query;
  class Farthest;

  Position normalise(const double* point) const;
  void build(int begin, int end, const Workers& workers);
  Key bound(int node, const Position& at) const;
  void descend(int node, Query& query) const;

  int n_axes_;
  Position origin_{};
  double scale_ = 1;
  std::vector<Item> items_;
  std::vector<Node> nodes_;
};

}  // namespace gibbous
