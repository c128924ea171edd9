// The numerical side of SparseCholesky. A factor stores 1 / L(j, j) in place of each diagonal entry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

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

/// The entries that an incomplete factor drops from its first `n_columns` columns. From `first_twinned`
/// on, each two columns are one supernode; before it, each one.
struct Dropped {
  int n_columns, first_twinned;
  const std::size_t* start;  ///< of each column, among the rows and values
  const int* rows;
  std::int64_t values;    ///< where they start in the factor
  std::int64_t diagonal;  ///< where the surplus's diagonal starts, and then each twin's entry with the other
};

struct CholeskyKernels {
  /// Factors those columns. Each dropped entry, or if `cautious` its magnitude, is moved to the diagonal
  /// blocks of its row and its column. `targets` has the slot of each pair of a column's lower rows.
  double (*factorize_screened)(const Supernode* nodes, const Dropped& dropped, const int* targets,
                               bool cautious, double* factor);
  /// out += R x for the surplus R, and returns x'R x.
  double (*add_surplus)(const Dropped& dropped, const double* factor, const double* x, double* out);
  /// out += R B, for row-major matrices.
  void (*add_surplus_many)(const Dropped& dropped, const double* factor, const double* b, int stride,
                           double* out);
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
