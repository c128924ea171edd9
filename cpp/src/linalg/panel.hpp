// The Cholesky factor of a dense, column-major panel, for *.simd.cpp files only.
#pragma once

#include "core/simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {

using Index = std::int64_t;

/// A sum of logarithms that takes few of them.
class LogSum {
 public:
  void add_log_of(double factor) {
    product_ *= factor;
    if (product_ > 1e-100 && product_ < 1e100) return;
    total_ = value();
    product_ = 1;
  }
  double value() const { return total_ + __builtin_log(product_); }

 private:
  double total_ = 0, product_ = 1;
};

/// subtract_earlier_columns() for kVectors vectors of rows from the i-th. The last has at most `n_last` rows.
template <int kVectors>
GIBBOUS_INLINE void subtract_in_rows(double* panel, Index stride, int j, double scale, int i, int n_last) {
  const auto part = [n_last](const double* from, int v) {
    return load_up_to(from + v * kLanes, v + 1 < kVectors ? kLanes : n_last);
  };
  Vec total[2][kVectors] = {};  // even and odd columns apart, so that no addition waits for the last
  const auto add = [&](int k, Vec(&sums)[kVectors]) {
    for (int v = 0; v < kVectors; ++v) sums[v] += part(panel + k * stride + i, v) * panel[k * stride + j];
  };
  for (int k = 0; k + 1 < j; k += 2) add(k, total[0]), add(k + 1, total[1]);
  if (j % 2 == 1) add(j - 1, total[0]);
  double* column = panel + j * stride + i;
  for (int v = 0; v < kVectors; ++v) {
    store_up_to(column + v * kLanes, part(column, v) - scale * (total[0][v] + total[1][v]),
                v + 1 < kVectors ? kLanes : n_last);
  }
}

/// column[i] -= sum over k < j of panel(i, k) * scale * panel(j, k), for i from j to the end.
GIBBOUS_INLINE void subtract_earlier_columns(double* panel, int height, Index stride, int j, double scale) {
  int i = j;
  for (; i + 4 * kLanes <= height; i += 4 * kLanes) subtract_in_rows<4>(panel, stride, j, scale, i, kLanes);
  for (; i + kLanes < height; i += 2 * kLanes)
    subtract_in_rows<2>(panel, stride, j, scale, i, height - i - kLanes);
  if (i < height) subtract_in_rows<1>(panel, stride, j, scale, i, height - i);
}

GIBBOUS_INLINE bool factor_columns(double* panel, int height, int width, Index stride, double sign,
                                   LogSum& log_diagonal) {
  for (int j = 0; j < width; ++j) {
    if (j > 0) subtract_earlier_columns(panel, height, stride, j, sign);
    double* column = panel + j * stride;
    const double pivot = sign * column[j];
    if (!(pivot > 1e-200 && pivot < 1e200)) return false;
    const double root = __builtin_sqrt(pivot), inverse = root * (1 / pivot), scale = sign * inverse;
    log_diagonal.add_log_of(root);
    column[j] = inverse;
    int i = j + 1;
    for (; i + kLanes <= height; i += kLanes) store(column + i, load(column + i) * scale);
    if (width < 3) {  // scalar code reads these next
      for (; i < height; ++i) column[i] *= scale;
    } else if (i < height) {
      store_up_to(column + i, load_up_to(column + i, height - i) * scale, height - i);
    }
  }
  return true;
}

}  // namespace gibbous::GIBBOUS_ISA
