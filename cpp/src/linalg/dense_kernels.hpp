// Products with tall, thin matrices, and their indexed relatives. A row-major matrix has a `stride` from
// row_stride() and zeros in its padding.
#pragma once

#include <cstdint>

#include "core/simd/dispatch.hpp"

namespace gibbous {

inline constexpr int kMostTransformed = 256;

struct DenseKernels {
  int lanes;

  /// out(c, a) += scale * sum_i A(i, a) B(i, c) for a < n_columns and c >= a; `out` is column-major,
  /// stride x stride, and its upper triangle gets junk.
  void (*add_gram)(const double* a, const double* b, std::int64_t n, int n_columns, int stride, double scale,
                   double* out);
  /// out[i] += scale * B(i, :) . v
  void (*add_row_dots)(const double* b, std::int64_t n, int stride, const double* v, double scale,
                       double* out);
  /// out += scale * sum_i v[i] B(i, :)
  void (*add_row_sum)(const double* b, std::int64_t n, int stride, const double* v, double scale,
                      double* out);
  /// out(i, :) = weight[i] A(i, :), but out(i, column) = extra[i]; A is zero in that column.
  void (*weigh_rows)(const double* a, int n, int stride, const double* weight, const double* extra,
                     int column, double* out);
  /// out(index[i], :) += weight[i] A(i, :); a null `weight` means ones.
  void (*scatter_rows)(const double* a, int n, int stride, const int* index, const double* weight,
                       double* out);

  /// x <- U^-1 x and x <- U'^-1 x, for an upper triangle of n rows with reciprocals on its diagonal.
  void (*solve_upper)(const double* u, int n, int stride, double* x);
  void (*solve_transposed)(const double* u, int n, int stride, double* x);

  // In the rest, n is a multiple of kMaxLanes and X is column-major with its columns n apart.
  /// Copies X into a row-major matrix.
  void (*to_rows)(const double* x, int n, int n_columns, int stride, double* out);
  /// out = start + scale * X v
  void (*add_product)(const double* x, int n, int n_columns, const double* v, double scale,
                      const double* start, double* out);
  /// out += X' v
  void (*add_transposed_product)(const double* x, int n, int n_columns, const double* v, double* out);
  /// out[i] += scale * weight[i] * table[index[i]]; a null `weight` means ones.
  void (*add_gathered)(const double* table, int n, const int* index, const double* weight, double scale,
                       double* out);

  /// X <- X M', for X of any n rows and at most kMostTransformed columns; both are column-major.
  void (*transform_rows)(double* x, std::int64_t n, int n_columns, const double* m);
};

GIBBOUS_DECLARE_KERNELS(DenseKernels, dense_kernels)

#ifndef GIBBOUS_ISA
/// The stride of a row-major matrix with this many columns: whole vectors, and a multiple of four.
inline int row_stride(int n_columns) {
  const int unit = dense_kernels().lanes > 4 ? dense_kernels().lanes : 4;
  return (n_columns + unit - 1) / unit * unit;
}
#endif

}  // namespace gibbous
