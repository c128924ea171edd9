#include "linalg/elimination.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <iterator>
#include <numeric>
#include <string>

namespace gibbous {
namespace {

constexpr std::int64_t kMostEntries = 1'000'000'000;
constexpr int kMostAtTheEnd = 8;  // multipliers and anchors; so few cost nothing there

/// Approximate minimum degree (Amestoy, Davis and Duff 1996).
std::vector<int> minimum_degree_positions(int size, int n_free, std::span<const Entry> entries) {
  std::vector<int> position(size);
  std::iota(position.begin(), position.end(), 0);
  std::vector<Eigen::Triplet<float>> triplets;
  for (const auto [row, column] : entries) {
    if (row != column && std::max(row, column) < n_free) {
      triplets.emplace_back(std::max(row, column), std::min(row, column), 1.F);
    }
  }
  if (triplets.empty()) return position;
  for (int node = 0; node < n_free; ++node) triplets.emplace_back(node, node, 1.F);
  Eigen::SparseMatrix<float> lower(n_free, n_free);
  lower.setFromTriplets(triplets.begin(), triplets.end());
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), order);
  for (int k = 0; k < n_free; ++k) position[order.indices()[k]] = k;
  return position;
}

/// Row i of the factor is the union of the tree paths from its earlier neighbours up to i (Liu 1990).
void count_columns(Elimination& plan, std::span<const Entry> entries, const Workers& workers) {
  const int size = static_cast<int>(plan.position.size());
  const Adjacency earlier = neighbours_by_position(entries, plan.position, false);
  plan.parent.assign(size, -1);
  plan.count.assign(size, 1);
  std::vector<int> last_row(size, -1);
  std::int64_t total = 0;
  for (int row = 0; row < size; ++row) {
    last_row[row] = row;
    for (int column : earlier[row]) {
      for (; last_row[column] != row; column = plan.parent[column]) {
        if (plan.parent[column] < 0) plan.parent[column] = row;
        last_row[column] = row;
        ++plan.count[column];
        ++total;
      }
    }
    workers.checkpoint();
    if (total > kMostEntries) {
      throw FactorTooLarge("a field is too large or too densely connected: the sparse factor of its " +
                           std::to_string(size) + " values would have more than 1e9 entries");
    }
  }
}

void move_positions(Elimination& plan, const std::vector<int>& moved) {
  const Elimination before = plan;
  for (std::size_t j = 0; j < plan.position.size(); ++j) {
    plan.position[j] = moved[before.position[j]];
    plan.parent[moved[j]] = before.parent[j] < 0 ? -1 : moved[before.parent[j]];
    plan.count[moved[j]] = before.count[j];
  }
}

/// Renumbers the free positions so that each subtree is contiguous, with the fullest child next to its
/// parent.
void postorder(Elimination& plan, int n_free) {
  const int size = static_cast<int>(plan.position.size());
  const auto free_parent = [&](int j) {
    return plan.parent[j] >= 0 && plan.parent[j] < n_free ? plan.parent[j] : n_free;
  };
  std::vector<int> subtree(n_free + 1, 1), by_count(n_free), gap(n_free), taken(n_free + 1, 0);
  for (int j = 0; j < n_free; ++j) subtree[free_parent(j)] += subtree[j];
  std::iota(by_count.begin(), by_count.end(), 0);
  std::ranges::stable_sort(by_count, {}, [&](int j) { return plan.count[j]; });
  for (auto j = by_count.rbegin(); j != by_count.rend(); ++j) {
    gap[*j] = 1 + taken[free_parent(*j)];
    taken[free_parent(*j)] += subtree[*j];
  }
  std::vector<int> moved(size + 1);
  std::iota(moved.begin(), moved.end(), 0);
  for (int j = n_free - 1; j >= 0; --j) moved[j] = moved[free_parent(j)] - gap[j];
  move_positions(plan, moved);
}

void put_copies_in_turn(Elimination& plan, int n_values, int per_copy) {
  std::vector<int> nodes(n_values);
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::sort(nodes, {}, [&](int node) { return std::pair(node / per_copy, plan.position[node]); });
  put_first(plan, nodes);
}

/// Left to the end, many multipliers and anchors would be joined into one dense matrix. This moves each up to
/// just after the last node that it must follow, or to the end of that node's run of columns with the same
/// rows.
void place_beside_values(Elimination& plan, NodeCounts nodes, std::span<const Entry> entries) {
  const int size = nodes.total(), n_values = nodes.values;
  std::vector<int> run_end(n_values), after(size, -1);  // by position
  for (int j = n_values - 1; j >= 0; --j)
    run_end[j] = plan.parent[j] == j + 1 && plan.count[j] == plan.count[j + 1] + 1 ? run_end[j + 1] : j;
  const Adjacency earlier = neighbours_by_position(entries, plan.position, false);
  std::vector<int> constrained_at(n_values, -1);
  for (int node = n_values; node < size; ++node) {
    for (const int other : earlier[node]) {
      if (other < n_values && nodes.kind(node) == 2)
        after[node] = std::max(after[node], constrained_at[other]);
      after[node] = std::max(after[node], other < n_values ? run_end[other] : after[other]);
    }
    if (after[node] < 0) after[node] = n_values - 1;
    for (const int other : earlier[node]) {
      if (other < n_values) constrained_at[other] = std::max(constrained_at[other], after[node]);
    }
  }
  std::iota(after.begin(), after.begin() + n_values, 0);
  std::vector<int> order(size), moved(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int j) { return after[j]; });
  for (int j = 0; j < size; ++j) moved[order[j]] = j;
  for (int& position : plan.position) position = moved[position];
}

}  // namespace

void put_first(Elimination& plan, std::span<const int> nodes) {
  std::vector<int> moved(plan.position.size(), -1);
  int next = 0;
  for (const int node : nodes) moved[plan.position[node]] = next++;
  for (int& position : moved) {
    if (position < 0) position = next++;
  }
  move_positions(plan, moved);
}

Adjacency neighbours_by_position(std::span<const Entry> entries, const std::vector<int>& position,
                                 bool later) {
  const auto for_each_pair = [&](auto visit) {
    for (const auto [row, column] : entries) {
      const auto [low, high] = std::minmax(position[row], position[column]);
      if (low != high) later ? visit(low, high) : visit(high, low);
    }
  };
  Adjacency lists{std::vector<std::size_t>(position.size() + 1, 0), {}};
  for_each_pair([&](int owner, int) { ++lists.start[owner]; });
  std::partial_sum(lists.start.begin(), lists.start.end(), lists.start.begin());
  lists.nodes.resize(lists.start.back());
  for_each_pair([&](int owner, int other) { lists.nodes[--lists.start[owner]] = other; });
  return lists;
}

Elimination plan_elimination(NodeCounts nodes, std::span<const Entry> entries, std::span<const int> first,
                             const Workers& workers) {
  const bool many_constraints = nodes.multipliers + nodes.anchors > kMostAtTheEnd;
  std::vector<Entry> among_values;
  if (many_constraints) {
    std::ranges::copy_if(entries, std::back_inserter(among_values),
                         [&](Entry entry) { return std::max(entry.row, entry.column) < nodes.values; });
  }
  const int per_copy = nodes.values / nodes.copies;
  Elimination plan{minimum_degree_positions(nodes.total(), per_copy, entries), {}, {}};
  for (int node = per_copy; node < nodes.values; ++node)
    plan.position[node] = plan.position[node - per_copy] + per_copy;
  count_columns(plan, many_constraints ? among_values : entries, workers);
  postorder(plan, nodes.values);
  if (nodes.copies > 1) put_copies_in_turn(plan, nodes.values, per_copy);
  put_first(plan, first);
  if (many_constraints) {
    place_beside_values(plan, nodes, entries);
    count_columns(plan, entries, workers);
  }
  return plan;
}

}  // namespace gibbous
