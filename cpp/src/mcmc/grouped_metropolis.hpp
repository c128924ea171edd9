// No fitted proposal is accepted in many dimensions at once. So many coordinates are cut into small groups of
// neighbours, each with a proposal of its own, and these take turns (Metropolis within Gibbs).
#pragma once

#include <vector>

#include "mcmc/adaptive_metropolis.hpp"

namespace gibbous {

class GroupedMetropolis {
 public:
  static constexpr int kMostTogether = 6;  ///< coordinates that are still one group
  static constexpr int kGroupSize = 4;     ///< at most, when there are more

  explicit GroupedMetropolis(const std::vector<int>& coordinates)
      : dimension_(static_cast<int>(coordinates.size())) {
    const int n = dimension_ <= kMostTogether ? dimension_ > 0 : (dimension_ + kGroupSize - 1) / kGroupSize;
    for (int k = 0; k < n; ++k)
      groups.emplace_back(std::vector(coordinates.begin() + k * dimension_ / n,
                                      coordinates.begin() + (k + 1) * dimension_ / n));
  }

  /// The updates to make in a sweep: whole turns of all groups, at least one, within both limits.
  int n_updates(double affordable, int most_per_coordinate) const {
    const int n = static_cast<int>(groups.size());
    if (n == 0) return 0;
    return n *
           std::max(1, static_cast<int>(std::min<double>(affordable, most_per_coordinate * dimension_)) / n);
  }
  /// That of the first group, which stands for all; 1 if there is none.
  double jump_acceptance() const { return groups.empty() ? 1 : groups[0].jump_acceptance(); }
  /// The group of a sweep's k-th update.
  AdaptiveMetropolis& turn(int k) { return groups[k % groups.size()]; }

  void visit(Archive& archive) { archive(groups); }

  std::vector<AdaptiveMetropolis> groups;

 private:
  int dimension_;
};

}  // namespace gibbous
