// Room for a batch's worth of values, and loops over it that several likelihoods share.
#pragma once

#include <algorithm>
#include <span>

#include "core/simd/dispatch.hpp"
#include "gibbous/likelihoods/likelihood.hpp"

namespace gibbous {

using Column = double[Batch::kMostRows];

inline std::span<double> first(double* column, int n) { return {column, static_cast<std::size_t>(n)}; }

/// Uninitialised columns, in the form that Likelihood takes.
template <int kCount = Batch::kMostInputs>
class Columns {
 public:
  Columns() {
    for (int k = 0; k < kCount; ++k) pointers_[k] = values_[k];
  }
  Columns(const Columns&) = delete;
  operator double* const*() const { return pointers_; }

 private:
  alignas(64) Column values_[kCount];
  double* pointers_[kCount];
};

/// A batch that is put together row by row, from other batches.
class GatheredBatch {
 public:
  explicit GatheredBatch(const Likelihood::Traits& traits)
      : n_predictors_(traits.n_predictors), n_parameters_(static_cast<int>(traits.parameters.size())) {}

  int size() const { return size_; }
  void clear() { size_ = 0; }
  /// For rows that were written in place.
  void resize(int size, bool same_parameters) { size_ = size, same_parameters_ = same_parameters; }

  /// Appends row i of `from` so many times, and returns the first position. There must be room.
  int add(const Batch& from, int i, int count = 1) {
    const auto copy = [&](double value, double* to) { std::fill_n(to + size_, count, value); };
    copy(from.y[i], y), copy(from.upper[i], upper), copy(from.trials[i], trials);
    copy(from.weight[i], weight), copy(from.ends_unit[i], ends_unit);
    for (int k = 0; k < n_predictors_; ++k) copy(from.eta[k][i], eta[k]);
    for (int k = 0; k < n_parameters_; ++k)
      copy(from.parameter[k][from.same_parameters ? 0 : i], parameter[k]);
    same_parameters_ = from.same_parameters;
    size_ += count;
    return size_ - count;
  }

  /// The rows so far, of which there must be some, with padding.
  Batch batch() {
    const int n = padded(size_);
    for (int i = size_; i < n; ++i) {
      y[i] = upper[i] = trials[i] = weight[i] = 0, ends_unit[i] = 1;
      for (int k = 0; k < n_predictors_; ++k) eta[k][i] = 0;
      for (int k = 0; k < n_parameters_; ++k) parameter[k][i] = parameter[k][0];
    }
    return {n, y, upper, trials, weight, ends_unit, eta, parameter, same_parameters_};
  }

  Column y, upper, trials, weight, ends_unit;
  Columns<> eta, parameter;

 private:
  int n_predictors_, n_parameters_, size_ = 0;
  bool same_parameters_ = false;
};

/// A copy of a list of columns, in which some can be replaced.
class Inputs {
 public:
  Inputs(const double* const* columns, int count) { std::copy_n(columns, count, pointers_); }
  const double*& operator[](int k) { return pointers_[k]; }
  operator const double* const*() const { return pointers_; }

 private:
  const double* pointers_[Batch::kMostInputs] = {};
};

/// Likelihood::linearise() from slopes_at(batch, slope), by forward differences.
template <class Slopes>
void linearise_by_differences(const Batch& batch, int n_predictors, double* const* slope,
                              double* const* weight, Slopes&& slopes_at) {
  constexpr double kStep = 1e-4;
  Column moved;
  Columns<> there;
  slopes_at(batch, slope);
  for (int a = 0; a < n_predictors; ++a) {
    for (int i = 0; i < batch.n; ++i) moved[i] = batch.eta[a][i] + kStep;
    Inputs eta(batch.eta, n_predictors);
    eta[a] = moved;
    Batch shifted = batch;
    shifted.eta = eta;
    slopes_at(shifted, there);
    for (int b = 0; b <= a; ++b) {
      for (int i = 0; i < batch.n; ++i) weight[triangle_index(a, b)][i] = (slope[b][i] - there[b][i]) / kStep;
    }
  }
}

/// The derivative of value_at(batch, out) in one predictor or parameter, by central differences. A slope only
/// shapes proposals, so its error cannot bias a draw.
template <class Values>
void central_difference(const Batch& batch, const double* const* Batch::* inputs, int n_inputs, int k,
                        double* slope, Values&& value_at) {
  constexpr double kStep = 1e-4;
  Column moved, values[2];
  Inputs columns(batch.*inputs, n_inputs);
  columns[k] = moved;
  Batch shifted = batch;
  shifted.*inputs = columns;
  for (const int side : {0, 1}) {
    for (int i = 0; i < batch.n; ++i) moved[i] = (batch.*inputs)[k][i] + (side - 0.5) * kStep;
    value_at(shifted, values[side]);
  }
  for (int i = 0; i < batch.n; ++i) slope[i] = (values[1][i] - values[0][i]) / kStep;
}

}  // namespace gibbous
