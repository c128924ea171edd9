// Means and draws of many Gaussians exp(h'x - x'Px / 2), restricted to C x = 0, that share P's pattern.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gibbous/core/workers.hpp"
#include "gibbous/linalg/entry.hpp"

namespace gibbous {

/// A row for each of several vectors.
using VectorRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// product += P x, where `entries` holds P's values on `pattern`; repeated ones add up. Nothing is checked.
void add_symmetric_product(std::span<const Entry> pattern, const double* entries, const double* x,
                           double* product);
/// P x for each row of `x` and of `entries`.
VectorRows symmetric_products(std::span<const Entry> pattern, const Eigen::Ref<const VectorRows>& entries,
                              const Eigen::Ref<const VectorRows>& x);

class GaussianPattern;

/// Immutable, so threads may share it.
class SparseGaussian {
 public:
  /// `is_border` marks the values whose rows of P are dense. The other arguments are as in TermStructure.
  SparseGaussian(const std::vector<bool>& is_border, std::vector<Entry> pattern,
                 std::vector<Constraint> constraints, std::vector<int> anchors,
                 const Workers& workers = Workers());

  /// The mean for each row h of `linear`, or with a `seed` a draw. `entries` has a row for each h, or one for
  /// all. A row is NaN where P is not positive definite.
  VectorRows solve(const Eigen::Ref<const VectorRows>& entries, const Eigen::Ref<const VectorRows>& linear,
                   std::optional<std::uint64_t> seed, const Workers& workers = Workers()) const;

 private:
  std::shared_ptr<const GaussianPattern> plan_;
  std::vector<int> positions_;       // of each value
  std::vector<std::int64_t> slots_;  // of each entry
};

}  // namespace gibbous
