// The numerical side of SparseCholesky. A factor stores 1 / L(j, j) in place of each diagonal entry.
#pragma once

#include <cstdint>

#include "core/simd/dispatch.hpp"

namespace gibbous {

/// Adjacent columns of L with one row structure, stored as a column-major panel of height x width.
struct Supernode {
  int first, width, height;
  double sign;          ///< of its pivots
  std::int64_t values;  ///< where the panel starts in the factor
  const int* rows;      ///< its own columns, then the rows below them
  const struct Update* updates;
};

/// A run of a supernode's lower rows that are columns of one later supernode, the target.
struct Update {
  int end;              ///< one past the run, counting from the first lower row
  int height;           ///< of the target
  std::int64_t values;  ///< of the target
  const int* place;     ///< lower row i is row place[i] of the target, from the start of the run onwards
};

struct CholeskyKernels {
  /// Factors the supernodes in [begin, end) and updates the later ones. Returns the sum of log L(j, j), or
  /// NaN at a pivot of the wrong sign. `scratch` holds (width + 4) * (height + 2 * kMaxLanes) values.
  double (*factorize)(const Supernode* begin, const Supernode* end, double* factor, double* scratch);
  /// The same for one dense panel whose columns lie `stride` apart.
  double (*factorize_panel)(double* panel, int height, int width, int stride, double sign);
  /// x <- L^-1 x.
  void (*forward)(const Supernode* begin, const Supernode* end, const double* factor, double* x);
  /// x <- L^-T x. `scratch` holds the greatest height.
  void (*backward)(const Supernode* begin, const Supernode* end, const double* factor, double* x,
                   double* scratch);
  /// B <- L^-1 B, for a row-major B whose `stride` is one of row_stride().
  void (*forward_many)(const Supernode* begin, const Supernode* end, const double* factor, double* b,
                       int stride);
  /// B <- L^-T B.
  void (*backward_many)(const Supernode* begin, const Supernode* end, const double* factor, double* b,
                        int stride);
};

GIBBOUS_DECLARE_KERNELS(CholeskyKernels, cholesky_kernels)

}  // namespace gibbous
