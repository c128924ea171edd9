// A square or product of uncentred columns is nearly a sum of those columns, so its own sd says nothing about
// the size of its coefficient. The sd of what they leave of it does, whatever their origins.
// Norms are blueNorm(), which cannot overflow; stableNorm() fails an assertion under 64-byte alignment.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <optional>

#include "gibbous/core/default_priors.hpp"

namespace gibbous {

/// Values on the rows, and the weights of the columns that add up to them.
struct Combination {
  Eigen::VectorXd values, weights;
};

/// Whether nine rows in ten hold one value.
inline bool is_mostly_constant(Eigen::VectorXd values) {
  double* middle = values.data() + values.size() / 2;
  std::nth_element(values.data(), middle, values.data() + values.size());
  return 10 * (values.array() == *middle).count() >= 9 * values.size();
}

/// The columns so far, made orthonormal by Gram-Schmidt, so that a later one can be freed of them.
class EarlierColumns {
 public:
  EarlierColumns(Eigen::Index n_rows, Eigen::Index n_weights, Eigen::Index most)
      : basis_(n_rows, most), weights_(n_weights, most) {}

  /// The column by which the others are centred. It must come first.
  void add_constant(const Combination& column) {
    constant_ = column;
    add(column);
  }

  /// Returns what the earlier columns leave of this one, unless that is only rounding error.
  std::optional<Combination> add(Combination column) {
    const double whole = column.values.blueNorm();
    double left = whole;
    for (int pass = 0; pass < 2 && size_ > 0; ++pass) {  // a second pass mends the first one's cancellation
      const Eigen::VectorXd along = basis_.leftCols(size_).transpose() * column.values;
      column.values.noalias() -= basis_.leftCols(size_) * along;
      column.weights.noalias() -= weights_.leftCols(size_) * along;
      if ((left = column.values.blueNorm()) > 0.1 * whole) break;
    }
    if (!(left > 1e-12 * whole)) return std::nullopt;
    basis_.col(size_) = column.values / left;
    weights_.col(size_++) = column.weights / left;
    return column;
  }

  /// Adds a covariate, and returns the weights of its freed, centred and scaled form.
  Eigen::VectorXd standardise(const Combination& raw) {
    Combination centred = raw;
    if (constant_) shift(centred, constant_->values.dot(raw.values) / constant_->values.squaredNorm());
    const std::optional<Combination> freed = add(raw);
    ColumnSpread spread = column_spread(raw.values);
    if (!freed && spread.skewed) {  // two nearly flat priors on one direction would be singular
      return centred.weights *
             (std::sqrt(static_cast<double>(raw.values.size())) / centred.values.blueNorm());
    }
    // Chance correlations would blur a crowd of close values, so such a column is freed only if it must be.
    const bool crowded = spread.skewed || is_mostly_constant(raw.values);
    const bool frees = freed && (!crowded || freed->values.blueNorm() < 0.3 * centred.values.blueNorm());
    if (frees) spread = column_spread(freed->values);
    Combination chosen = frees ? *freed : spread.skewed || is_constant(centred, raw) ? raw : centred;
    if (constant_ && spread.skewed) shift(chosen, spread.crowd);
    return chosen.weights / spread.width;
  }

 private:
  static bool is_constant(const Combination& centred, const Combination& raw) {
    return centred.values.blueNorm() <= 1e-14 * raw.values.blueNorm();
  }
  void shift(Combination& column, double by) const {
    column.values -= by * constant_->values;
    column.weights -= by * constant_->weights;
  }

  Eigen::MatrixXd basis_, weights_;
  Eigen::Index size_ = 0;
  std::optional<Combination> constant_;
};

}  // namespace gibbous
