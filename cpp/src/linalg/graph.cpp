#include "gibbous/linalg/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/checks.hpp"

namespace gibbous {

Graph::Graph(int n_nodes, std::vector<Edge> edges) {
  require(n_nodes > 0, "a graph needs at least one node");
  for (auto& [from, to, weight] : edges) {
    if (from > to) std::swap(from, to);
    require(from >= 0 && to < n_nodes, "the edge between nodes ", from, " and ", to, " leaves a graph of ",
            n_nodes, " nodes");
    require(weight >= 0 && std::isfinite(weight), "the edge between nodes ", from, " and ", to,
            " has weight ", weight, "; weights must be finite and not negative");
  }
  std::erase_if(edges, [](const Edge& edge) { return edge.from == edge.to || edge.weight == 0; });
  const auto ends = [](const Edge& edge) { return std::pair(edge.from, edge.to); };
  std::ranges::sort(edges, {}, ends);
  for (const Edge& edge : edges) {
    if (edges_.empty() || ends(edge) != ends(edges_.back())) edges_.push_back(edge);
    require(edge.weight == edges_.back().weight, "the edge between nodes ", edge.from, " and ", edge.to,
            " is listed with two weights");
  }
  component_.assign(n_nodes, -1);
  list_neighbours();
  find_components();
}

void Graph::list_neighbours() {
  starts_.assign(component_.size() + 1, 0);
  for (const Edge& edge : edges_) ++starts_[edge.from + 1], ++starts_[edge.to + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  neighbours_.resize(starts_.back());
  weights_.resize(starts_.back());
  std::vector<std::size_t> next = starts_;
  for (const auto& [from, to, weight] : edges_) {
    neighbours_[next[from]] = to;
    neighbours_[next[to]] = from;
    weights_[next[from]++] = weights_[next[to]++] = weight;
  }
}

void Graph::find_components() {
  std::vector<int> pending;
  for (int first = 0; first < n_nodes(); ++first) {
    if (component_[first] >= 0) continue;
    component_[first] = n_components_;
    for (pending = {first}; !pending.empty();) {
      const int node = pending.back();
      pending.pop_back();
      for (const int neighbour : neighbours(node)) {
        if (std::exchange(component_[neighbour], n_components_) < 0) pending.push_back(neighbour);
      }
    }
    ++n_components_;
  }
}

double Graph::weighted_degree(int node) const {
  const auto own = weights(node);
  return std::accumulate(own.begin(), own.end(), 0.0);
}

std::vector<std::vector<int>> Graph::components() const {
  std::vector<std::vector<int>> members(n_components_);
  for (int node = 0; node < n_nodes(); ++node) members[component_[node]].push_back(node);
  return members;
}

}  // namespace gibbous
