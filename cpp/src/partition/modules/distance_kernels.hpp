// The vector loops of the DistanceModule.
#pragma once

#include "core/simd/dispatch.hpp"

namespace gibbous {

struct DistanceKernels {
  /// out[0] is the sum of row[index[j]] for j below `count`, and out[1] that of their logs. Zeros are left
  /// out.
  void (*sums)(const double* row, const int* index, int count, double* out);
  /// Replaces shapes[j] by the log of the integral of x^(shapes[j] - 1) exp(-rates[j] x). Both are padded to
  /// whole vectors.
  void (*log_gamma_integrals)(double* shapes, const double* rates, int count);
};

GIBBOUS_DECLARE_KERNELS(DistanceKernels, distance_kernels)

}  // namespace gibbous
