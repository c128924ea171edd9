// The numerical side of the first columns of an incomplete SparseCholesky.
#pragma once

#include <cstddef>

#include "linalg/cholesky_kernels.hpp"

namespace gibbous {

/// The entries that an incomplete factor drops from its first `n_columns` columns. From `first_twinned`
/// on, each two columns are one supernode; before it, each one.
struct Dropped {
  int n_columns, first_twinned;
  const std::size_t* start;  ///< of each column, among the rows and values
  const int* rows;
  std::int64_t values;    ///< where they start in the factor
  std::int64_t diagonal;  ///< where the surplus's diagonal starts, and then each twin's entry with the other
};

struct ScreenedKernels {
  /// Factors those columns. Each dropped entry, or if `cautious` its magnitude, is moved to the diagonal
  /// blocks of its row and its column. `targets` has the slot of each pair of a column's lower rows.
  double (*factorize)(const Supernode* nodes, const Dropped& dropped, const int* targets, bool cautious,
                      double* factor);
  /// out += R x for the surplus R, and returns x'R x.
  double (*add_surplus)(const Dropped& dropped, const double* factor, const double* x, double* out);
  /// out += R B, for row-major matrices.
  void (*add_surplus_many)(const Dropped& dropped, const double* factor, const double* b, int stride,
                           double* out);
};

GIBBOUS_DECLARE_KERNELS(ScreenedKernels, screened_kernels)

}  // namespace gibbous
