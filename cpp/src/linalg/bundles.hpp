// Most columns of a model with random effects are leaves of the elimination tree: a group's one or few
// values, which meet no other group's. One at a time they are too short for vectors. But siblings of one
// width can be given the same lower rows at no cost in fill, since all of those are rows of their parent, and
// can then be eliminated side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "linalg/bundle_kernels.hpp"
#include "linalg/elimination.hpp"

namespace gibbous {

/// The first columns of a SparseCholesky, and the first values of its factors. Rows and columns are steps of
/// the elimination, until finish().
class Bundles {
 public:
  Bundles() = default;
  /// Chooses them among the first `n_values` nodes, and moves them to the front of `plan`.
  Bundles(Elimination& plan, int n_values, std::span<const Entry> entries);

  const Bundle* begin() const { return bundles_.data(); }
  const Bundle* end() const { return begin() + bundles_.size(); }
  int n_columns() const { return n_columns_; }
  std::int64_t n_values() const { return n_values_; }
  /// Entries, between nodes, that stand for the fill that these columns leave in the later ones.
  const std::vector<Entry>& fill() const { return fill_; }
  std::int64_t slot_at(int row, int column) const;
  /// Rough processor cycles.
  double factor_work() const;
  double solve_work() const;

  /// Takes the later columns' slots, and each step's position.
  void finish(const std::function<std::int64_t(int row, int column)>& later_slot,
              const std::vector<int>& position_at);

 private:
  std::vector<Bundle> bundles_;
  std::vector<int> lower_, lower_steps_;  // the bundles point into the first
  std::vector<std::int64_t> targets_;
  std::vector<Entry> fill_;
  int n_columns_ = 0;
  std::int64_t n_values_ = 0;
};

}  // namespace gibbous
