#pragma once

#include <span>

namespace gibbous {

/// Variables that a module samples for each item, and which suit the item's present cluster. Held still, they
/// would veto most splits and merges of large clusters. So a proposal may also carry them, by a one-to-one
/// map that the reverse proposal undoes.
class ItemVariables {
 public:
  virtual ~ItemVariables() = default;

  /// The most that carry() can return for so many items.
  virtual double most_gain(int n_items) const = 0;
  /// Works out the variables of these items for their split into `sides`, or for the merger of those.
  /// Returns the change in the log posterior of the proposed partition, the map's Jacobian included. It is
  /// -infinity if that change, or the reverse proposal's, exceeds most_gain().
  virtual double carry(std::span<const int> items, std::span<const int> sides, bool splitting) = 0;
  /// Makes the module's drafts use the carried variables, or the former ones again.
  virtual void exchange() = 0;
  /// Adopts the carried variables, once the Data has the new partition.
  virtual void keep() = 0;
};

}  // namespace gibbous
