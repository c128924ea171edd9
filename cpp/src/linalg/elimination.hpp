// The order in which a sparse symmetric matrix is eliminated, and the shape of its factor in that order.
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

/// Orders the first `n_free` nodes to keep the fill low, children before parents; the rest stay in place.
/// The nodes in `first`, which no entry may touch, come before all others. Throws FactorTooLarge if the
/// factor would have more than 1e9 entries.
Elimination plan_elimination(int size, int n_free, std::span<const Entry> entries, std::span<const int> first,
                             const Workers& workers);

}  // namespace gibbous
