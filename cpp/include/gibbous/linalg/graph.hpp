#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace gibbous {

struct Edge {
  int from, to;
  double weight = 1;
};

/// An undirected graph with positive edge weights, on nodes 0, ..., n_nodes - 1.
class Graph {
 public:
  /// Drops self-loops and edges of weight zero. An edge may be listed several times and in either direction,
  /// always with the same weight.
  Graph(int n_nodes, std::vector<Edge> edges);

  int n_nodes() const { return static_cast<int>(component_.size()); }
  /// Each edge once, with from < to, in increasing order.
  const std::vector<Edge>& edges() const { return edges_; }

  /// In increasing order.
  std::span<const int> neighbours(int node) const { return of_node(neighbours_, node); }
  /// The weight of the edge to each neighbour.
  std::span<const double> weights(int node) const { return of_node(weights_, node); }
  double weighted_degree(int node) const;

  /// Each node's connected component. Components are numbered in the order of their first nodes.
  const std::vector<int>& component() const { return component_; }
  /// The nodes of each component, in increasing order. An island is a component of one node.
  std::vector<std::vector<int>> components() const;

 private:
  template <class Value>
  std::span<const Value> of_node(const std::vector<Value>& values, int node) const {
    return {values.data() + starts_[node], values.data() + starts_[node + 1]};
  }
  void list_neighbours();
  void find_components();

  std::vector<Edge> edges_;
  std::vector<std::size_t> starts_;
  std::vector<int> neighbours_;
  std::vector<double> weights_;
  std::vector<int> component_;
  int n_components_ = 0;
};

}  // namespace gibbous
