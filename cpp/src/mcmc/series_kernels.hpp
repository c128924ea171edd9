#pragma once

#include <cstddef>

#include "core/simd/dispatch.hpp"

namespace gibbous {

struct Moments {
  double mean, squares;  ///< the sum of squares is about the mean
  double lowest, highest;
  bool has_nan;
};

inline constexpr int kLagsAtOnce = 8;

struct SeriesKernels {
  /// Of n >= 1 values.
  Moments (*moments)(const double* x, std::ptrdiff_t n);
  /// Adds sum_i x[i] x[i + first_lag + k] to sums[k], for k below kLagsAtOnce. The `n` values must be
  /// followed by kLagsAtOnce + kMaxLanes zeros.
  void (*add_lagged_products)(const double* x, std::ptrdiff_t n, std::ptrdiff_t first_lag, double* sums);
};

GIBBOUS_DECLARE_KERNELS(SeriesKernels, series_kernels)

}  // namespace gibbous
