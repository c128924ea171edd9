// Work on one column of draws at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/checks.hpp"
#include "gibbous/mcmc/diagnostics.hpp"

namespace gibbous {

inline void check_draws(const DrawsView& draws, int n_chains = 1) {
  require(draws.n_rows >= 1 && draws.n_rows <= INT32_MAX, "draws must have between 1 and 2^31 - 1 rows, not ",
          draws.n_rows);
  require(n_chains >= 1 && draws.n_rows % n_chains == 0, "the ", draws.n_rows,
          " rows of draws do not divide into ", n_chains, " chains");
}

/// Calls visit(column, values) for each column, with its values side by side. Each task gets its own visitor
/// from make_visitor(), so visitors may keep scratch space.
template <class MakeVisitor>
void for_each_column(const DrawsView& draws, Workers& workers, MakeVisitor&& make_visitor) {
  constexpr Eigen::Index kTile = 8;  // a cache line of a row
  const Eigen::Index n = draws.n_rows, per_task = kTile * (1 + draws.n_columns / 512);
  workers.for_each(static_cast<int>((draws.n_columns + per_task - 1) / per_task), [&](int task) {
    auto visit = make_visitor();
    const bool in_place = draws.row_stride == 1;
    const Eigen::Index end = std::min(draws.n_columns, (task + 1) * per_task);
    Eigen::MatrixXd tile(in_place ? 0 : n | 8, std::min(kTile, draws.n_columns));  // no power-of-two stride
    for (Eigen::Index first = task * per_task; first < end; first += kTile) {
      const Eigen::Index width = std::min(kTile, end - first);
      for (Eigen::Index row = 0; row < n && !in_place; ++row) {
        __builtin_prefetch(&draws(std::min(row + 16, n - 1), first + width - 1));
        for (Eigen::Index k = 0; k < width; ++k) tile(row, k) = draws(row, first + k);
      }
      for (Eigen::Index k = 0; k < width; ++k) {
        workers.checkpoint();
        visit(first + k, std::span<const double>(in_place ? &draws(0, first + k) : &tile(0, k), n));
      }
    }
  });
}

/// Sorting and selection in about linear time, by cutting the values' range into equal buckets.
class OrderStatistics {
 public:
  /// Values must lie in [lowest, highest], and must outlive their use here.
  void reset(std::span<const double> values, double lowest, double highest);

  /// Positions in ascending order of value.
  void sort(std::vector<int>& order);
  void quantiles(std::span<const double> probabilities, std::span<double> out);

 private:
  /// Gives each value a bucket below `n_buckets`, which never falls as the value rises.
  void assign_buckets(int n_buckets);

  std::span<const double> values_;
  double lowest_ = 0, highest_ = 0;
  std::vector<int> bucket_, start_, spare_;
  std::vector<char> wanted_;
  std::vector<double> picked_;
};

}  // namespace gibbous
