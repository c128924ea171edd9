#include "partition/modules/gaussian/rows.hpp"

#include <algorithm>
#include <cmath>

#include "gibbous/core/vector_math.hpp"
#include "partition/positive.hpp"

namespace gibbous {

ColumnBends::ColumnBends(const Eigen::Ref<const Eigen::VectorXd>& values) {
  std::vector<double> distinct;
  std::ranges::copy_if(values, std::back_inserter(distinct), [](double x) { return !std::isnan(x); });
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const std::ptrdiff_t n = std::ssize(distinct);
  if (n == 0) return;
  sample_size_ = static_cast<int>(std::min<std::ptrdiff_t>(n, kLargestSample));
  for (int k = 0; k < sample_size_; ++k) sample_[k] = distinct[(2 * k + 1) * n / (2 * sample_size_)];
  from_ = distinct.front();
  to_ = distinct.back();
  if (n == 1) return;
  const std::ptrdiff_t inward = std::min<std::ptrdiff_t>(n - 1, 4);
  const double spacing = std::min(distinct[inward] - from_, to_ - distinct[n - 1 - inward]) / inward;
  margin_ = std::max(spacing, 1e-9 * (to_ - from_));
}

BendCurve ColumnBends::curve(double bend) const {
  if (std::abs(bend) < 1e-20) bend = 1e-20;  // straight, to the last bit
  // The slope is greatest at the origin, so that the logarithm's argument is never small.
  const double rate = std::copysign(std::expm1(std::abs(bend)), bend) / (to_ - from_ + 2 * margin_);
  BendCurve curve{bend > 0 ? from_ - margin_ : to_ + margin_, rate, from_, to_, 1, 0};
  double images[kLargestSample], unused[kLargestSample], mean = 0, squares = 0;
  gram_kernels().bend(curve, 0, sample_, kLargestSample, images, unused);
  for (int k = 0; k < sample_size_; ++k) mean += images[k] / sample_size_;
  for (int k = 0; k < sample_size_; ++k) squares += (images[k] - mean) * (images[k] - mean);
  curve.scale = squares > 0 ? std::copysign(std::sqrt((sample_size_ - 1) / squares), rate) : 1 / rate;
  curve.shift = -mean * curve.scale;
  return curve;
}

void apply_bend(const BendCurve& curve, const double* x, int n, double* z, double* log_slopes) {
  gram_kernels().bend(curve, std::log(curve.scale * curve.rate), x, n, z, log_slopes);
}

GaussianRows::GaussianRows(const Eigen::MatrixXd& columns, int n_fitted_, int n_modelled)
    : n_fitted(n_fitted_) {
  const int n = static_cast<int>(columns.rows()), p = static_cast<int>(columns.cols()), width = p + 1;
  require(n_modelled >= 1 && width <= kWidestGram, "the module takes from 1 to ", kWidestGram - 1,
          " columns, not ", p);
  require(n_fitted >= 1 && n_fitted <= n, "n_fitted must be from 1 to the number of items, not ", n_fitted);
  require(!(columns.array().abs() > kLargestValue).any(), "values must be finite (up to ", kLargestValue,
          " in size), or NaN if missing");
  const int n_packed = width * (width + 1) / 2;
  shape = {width,         width - n_modelled,
           n_packed,      (GramShape::n_fields + 2 * n_packed) * kMaxLanes,
           padded(width), 1};
  raw = log_slopes = Eigen::MatrixXd::Zero(padded(n), p);
  raw.topRows(n) = columns;
  values = Eigen::MatrixXd::Zero(shape.stride, n);
  values.row(0).setOnes();
  trial_values = trial_log_slopes = Eigen::VectorXd::Zero(padded(n));
  bends = Eigen::VectorXd::Zero(p);
  curves.resize(p);
  for (int j = 0; j < p; ++j) {
    maps.emplace_back(columns.col(j).head(n_fitted));
    set_bend(j, 0);
  }
  present = (!columns.rightCols(n_modelled).array().isNaN()).rowwise().any().cast<double>();
  scales = Eigen::ArrayXd::Ones(n);
}

void GaussianRows::try_bend(int column, double bend) {
  trial_bend = bend;
  apply_bend(maps[column].curve(bend), &raw(0, column), n_items(), trial_values.data(),
             trial_log_slopes.data());
  for (int i = 0; i < n_items(); ++i) {
    if (std::isnan(trial_values[i])) trial_values[i] = values(column + 1, i);
  }
}

void GaussianRows::keep_trial(int column) {
  bends[column] = trial_bend;
  curves[column] = maps[column].curve(trial_bend);
  values.row(column + 1) = trial_values.head(n_items());
  log_slopes.col(column) = trial_log_slopes;
}

void GaussianRows::set_bend(int column, double bend) {
  try_bend(column, bend);
  keep_trial(column);
}

void GaussianRows::set_raw(int item, int column, double value) {
  double x[kMaxLanes] = {value}, z[kMaxLanes], unused[kMaxLanes];
  gram_kernels().bend(curves[column], 0, x, 1, z, unused);
  raw(item, column) = value;
  values(column + 1, item) = z[0];
}

void GaussianRows::reweigh() {
  weights = shape.power * present * scales;
  constants = scales.max(1e-15) - 1;
  log1p_in_place({constants.data(), static_cast<std::size_t>(constants.size())});
  constants *= 0.5 * (shape.width - shape.n_given);
  for (int j = shape.n_given - 1; j < n_columns(); ++j)
    constants += log_slopes.col(j).head(n_items()).array();
  constants *= shape.power * present;
}

}  // namespace gibbous
