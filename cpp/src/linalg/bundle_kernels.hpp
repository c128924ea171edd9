// The numerical side of Bundles. As in every factor, 1 / L(j, j) stands in place of each diagonal entry.
#pragma once

#include <cstdint>

#include "core/simd/dispatch.hpp"

namespace gibbous {

/// `count` dense blocks of `width` columns, which do not touch each other and share their lower rows. Each
/// entry of a block is stored as an array over the blocks, row after row, so a vector lane takes a block.
struct Bundle {
  static constexpr int kWidest = 16, kMostColumns = 512;

  int first;  ///< column c of block j is at position first + c * count + j
  int count, width, n_lower;
  int pitch;                    ///< the arrays' length: `count` in whole vectors
  std::int64_t values;          ///< where they start in the factor
  const int* lower;             ///< the lower rows' positions
  const std::int64_t* targets;  ///< the slot of each pair (a, b) of lower rows with b <= a, a after a

  /// Where an entry's array starts. Rows count from a block's own, and go on with the lower ones.
  __attribute__((always_inline)) std::int64_t array(int row, int column) const {
    const int before = row < width ? row * (row + 1) / 2 : width * (width + 1) / 2 + (row - width) * width;
    return values + std::int64_t{before + column} * pitch;
  }
};

/// These do for the bundles' columns what CholeskyKernels does for supernodes.
struct BundleKernels {
  double (*factorize)(const Bundle* begin, const Bundle* end, double* factor);
  void (*forward)(const Bundle* begin, const Bundle* end, const double* factor, double* x);
  void (*backward)(const Bundle* begin, const Bundle* end, const double* factor, double* x);
  /// x <- L'x.
  void (*multiply_transposed)(const Bundle* begin, const Bundle* end, const double* factor, double* x);
  void (*forward_many)(const Bundle* begin, const Bundle* end, const double* factor, double* b, int stride);
};

GIBBOUS_DECLARE_KERNELS(BundleKernels, bundle_kernels)

}  // namespace gibbous
