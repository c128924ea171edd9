// The order in which a sparse symmetric matrix is eliminated, and the shape of its factor in that order.
// Eliminating a node joins all its remaining neighbours to each other. Those new entries are the fill, and
// the order decides how many there are (Davis 2006).
#pragma once

#include <span>
#include <stdexcept>
#include <vector>

#include "gibbous/core/workers.hpp"
#include "gibbous/linalg/entry.hpp"

namespace gibbous {

struct FactorTooLarge : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// For each node, a list of other nodes.
struct Adjacency {
  std::vector<std::size_t> start;
  std::vector<int> nodes;

  std::span<const int> operator[](int node) const {
    return {nodes.data() + start[node], nodes.data() + start[node + 1]};
  }
};

/// Each position's neighbours at earlier positions, or with `later` at later ones. Repeats are kept.
Adjacency neighbours_by_position(std::span<const Entry> entries, const std::vector<int>& position,
                                 bool later);

struct Elimination {
  std::vector<int> position;  ///< of each node
  std::vector<int> parent;    ///< of each position in the elimination tree; -1 at a root
  std::vector<int> count;     ///< entries in each column of the factor, the diagonal included
};

/// Moves these nodes to the front, in this order, and keeps the order of the rest.
void put_first(Elimination& plan, std::span<const int> nodes);

/// The nodes of a constrained system, which are numbered in this order.
struct NodeCounts {
  int values;
  int multipliers = 0;  ///< one for each constraint; their pivots are negative
  int anchors = 0;      ///< each tied to one value
  /// The matrix is this many unconnected copies of one pattern, each with its share of every kind of node in
  /// turn. They all get one order, and stay in turn.
  int copies = 1;

  int total() const { return values + multipliers + anchors; }
  /// 0 for a value, 1 for a multiplier and 2 for an anchor.
  int kind(int node) const { return (node >= values) + (node >= values + multipliers); }
};

/// Orders the values to keep the fill low, children before parents. A multiplier comes after its values, and
/// an anchor after the multipliers on its value. The nodes in `first`, which no entry may touch, come before
/// all others. Throws FactorTooLarge if the factor would have more than 1e9 entries.
Elimination plan_elimination(NodeCounts nodes, std::span<const Entry> entries, std::span<const int> first,
                             const Workers& workers);

}  // namespace gibbous
