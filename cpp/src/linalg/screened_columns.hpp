// The shape of the first columns of an incomplete factor. In a Gaussian process, the sites near a site screen
// it from the far ones: given the near ones, the far ones say almost nothing more. So each column keeps only
// its near sites, and the factor's cost is linear in the sites (Schafer, Katzfuss and Owhadi 2021).
#pragma once

#include <span>
#include <vector>

#include "gibbous/core/workers.hpp"
#include "gibbous/linalg/entry.hpp"
#include "linalg/elimination.hpp"

namespace gibbous {

/// A field, or two that lie on the same sites and can stand in for each other. Their two nodes at one site
/// are called twins, and are eliminated together.
struct ScreenedFields {
  const Screening* screening = nullptr;
  std::vector<int> first_nodes;  ///< of each field, whose nodes are consecutive
};

struct ScreenedColumns {
  /// The nodes to eliminate first: those nested in one site, which cause no fill, and then each site's own.
  std::vector<int> order;
  int n_nested = 0;
  std::vector<Entry> kept;       ///< those columns' entries, fill included, by node
  Adjacency dropped{{0}, {}};    ///< the rest of their entries, by place in `order`; rows increase
  std::vector<Entry> remaining;  ///< the entries that they leave among the other nodes, by node
};

/// Only entries between two sites are dropped, and a site's columns get the same rows. Nodes from `n_free` on
/// are never put first. Throws FactorTooLarge if the fill with the other nodes far outweighs the fields' own.
ScreenedColumns screen_columns(int size, int n_free, std::span<const Entry> entries,
                               const ScreenedFields& fields, const Workers& workers);

}  // namespace gibbous
