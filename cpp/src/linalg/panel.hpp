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

/// column[i] -= sum over k < j of panel(i, k) * scale * panel(j, k), for i from j to the end.
GIBBOUS_INLINE void subtract_earlier_columns(double* panel, int height, Index stride, int j, double scale) {
  double* column = panel + j * stride;
  int i = j;
  for (; i + 4 * kLanes <= height; i += 4 * kLanes) {
    Vec total[4] = {};
    for (int k = 0; k < j; ++k) {
      const double* earlier = panel + k * stride;
      for (int v = 0; v < 4; ++v) total[v] += load(earlier + i + v * kLanes) * earlier[j];
    }
    for (int v = 0; v < 4; ++v)
      store(column + i + v * kLanes, load(column + i + v * kLanes) - scale * total[v]);
  }
  for (; i + kLanes <= height; i += kLanes) {
    Vec total{};
    for (int k = 0; k < j; ++k) total += load(panel + k * stride + i) * panel[k * stride + j];
    store(column + i, load(column + i) - scale * total);
  }
  for (; i < height; ++i) {
    double total = 0;
    for (int k = 0; k < j; ++k) total += panel[k * stride + i] * panel[k * stride + j];
    column[i] -= scale * total;
  }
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
    for (; i < height; ++i) column[i] *= scale;
  }
  return true;
}

}  // namespace gibbous::GIBBOUS_ISA
