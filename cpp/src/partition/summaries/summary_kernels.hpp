// The vector loops of the point estimate and of the co-clustering matrix.
#pragma once

#include <cstdint>

#include "core/simd/dispatch.hpp"

namespace gibbous {

struct SummaryKernels {
  /// sums[k] = the sum over draws t of table[(first_row[t] + labels[t]) * width + k], for k below `count`
  /// rounded up to whole vectors. `width` is a multiple of kMaxLanes.
  void (*sum_rows)(const double* table, int width, const int* first_row, const std::uint16_t* labels,
                   int n_draws, int count, double* sums);
  /// The number of draws in which two items have the same label.
  int (*count_equal)(const std::uint16_t* first, const std::uint16_t* second, int n_draws);
};

GIBBOUS_DECLARE_KERNELS(SummaryKernels, summary_kernels)

}  // namespace gibbous
