#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <vector>

#include "partition/modules/gaussian/gram_kernels.hpp"

namespace gibbous {

/// The increasing maps of one column that a module chooses among. Each is a shifted logarithm over the
/// column's range, so that its slope falls by a factor of about exp(bend) from one end to the other, and
/// each gives a sample of the column's distinct values mean 0 and standard deviation 1.
class ColumnBends {
 public:
  /// NaN is passed over.
  explicit ColumnBends(const Eigen::Ref<const Eigen::VectorXd>& values);

  /// With fewer than three distinct values, all bends give the same map.
  bool can_bend() const { return sample_size_ > 2; }
  BendCurve curve(double bend) const;

 private:
  static constexpr int kLargestSample = 32;
  double sample_[kLargestSample]{};
  int sample_size_ = 0;
  double from_ = 0, to_ = 0, margin_ = 1;  // the logarithm's pole stays `margin_` away from the values
};

/// Writes the images of whole vectors of x, and the log slopes there.
void apply_bend(const BendCurve& curve, const double* x, int n, double* z, double* log_slopes);

/// The items as a GaussianModule scores them: a 1, and then each column's image under its bend.
struct GaussianRows {
  /// The first `n_fitted` rows set the scales, and the last `n_modelled` columns are the ones with a density.
  GaussianRows(const Eigen::MatrixXd& columns, int n_fitted, int n_modelled);

  int n_items() const { return static_cast<int>(values.cols()); }
  int n_columns() const { return static_cast<int>(raw.cols()); }
  bool is_modelled(int column) const { return column + 1 >= shape.n_given; }
  const double* row(int item) const { return &values(0, item); }

  /// 1, or less for a value so wild that it would swamp a Gram matrix.
  double taming_scale(int item) const {
    constexpr double kLargestMeanSquare = 1e3;
    double squares = 0;
    for (int j = shape.n_given; j < shape.width; ++j) squares += row(item)[j] * row(item)[j];
    return std::min(1.0, kLargestMeanSquare * (shape.width - shape.n_given) / squares);
  }

  /// Works out a column under another bend, into the two `trial` vectors. A missing value keeps its image.
  void try_bend(int column, double bend);
  void keep_trial(int column);
  void set_bend(int column, double bend);
  /// Changes one value of a column that is not modelled.
  void set_raw(int item, int column, double value);
  /// Brings `weights` and `constants` up to date with the rest.
  void reweigh();
  double sum_of_constants(std::span<const int> items) const {
    double total = 0;
    for (const int item : items) total += constants[item];
    return total;
  }

  GramShape shape;
  int n_fitted;
  Eigen::MatrixXd raw;         ///< a row for each item, padded to whole vectors; NaN where missing
  Eigen::MatrixXd log_slopes;  ///< laid out like `raw`
  Eigen::MatrixXd values;      ///< a column for each item
  std::vector<ColumnBends> maps;
  std::vector<BendCurve> curves;
  Eigen::VectorXd bends;

  Eigen::ArrayXd present;    ///< 0 for an item that has no modelled value and so counts for nothing, else 1
  Eigen::ArrayXd scales;     ///< an item's covariance is its cluster's, divided by this
  Eigen::ArrayXd weights;    ///< in the Gram matrices
  Eigen::ArrayXd constants;  ///< what an item adds to the log similarity of any cluster

  double trial_bend = 0;
  Eigen::VectorXd trial_values, trial_log_slopes;
};

}  // namespace gibbous
