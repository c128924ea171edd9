#include "linalg/screened_kernels.hpp"

#include "linalg/panel.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr int kTargetsAhead = 512, kValuesAhead = 256;

/// Adds column j's dropped entries to the surplus. One between a field and its twin goes between the twins.
GIBBOUS_INLINE void move_dropped(const Dropped& dropped, int j, bool cautious, double* factor) {
  const double* values = factor + dropped.values;
  double* surplus = factor + dropped.diagonal;
  const int crossing = j >= dropped.first_twinned && !cautious ? 1 : 0,
            apart = dropped.n_columns - dropped.first_twinned;
  double total = 0, crossed = 0;
  for (std::size_t k = dropped.start[j]; k < dropped.start[j + 1]; ++k) {
    const double moved = cautious ? __builtin_fabs(values[k]) : values[k];
    const bool crosses = ((dropped.rows[k] - j) & crossing) != 0;
    surplus[dropped.rows[k] + (crosses ? apart : 0)] += moved;
    (crosses ? crossed : total) += moved;
  }
  surplus[j] += total;
  if (crossing != 0) surplus[j + apart] += crossed;
}

template <int Width>
GIBBOUS_INLINE bool eliminate_screened(const Supernode& node, const Dropped& dropped, bool cautious,
                                       double* factor, const int*& targets, LogSum& log_diagonal) {
  const int height = node.height;
  double *panel = factor + node.values, *surplus = factor + dropped.diagonal + node.first;
  for (int k = 0; k < Width; ++k) {
    move_dropped(dropped, node.first + k, cautious, factor);
    panel[k * height + k] += surplus[k];
  }
  if constexpr (Width == 2) {
    double* between = surplus + (dropped.n_columns - dropped.first_twinned);
    panel[1] += between[0] = between[1] = (between[0] + between[1]) / 2;
  }
  if (!factor_columns(panel, height, Width, height, 1, log_diagonal)) return false;
  for (int a = Width; a < height; ++a) {
    prefetch(targets, kTargetsAhead);
    prefetch(panel + a * Width, kValuesAhead);
    double scale[Width];
    for (int k = 0; k < Width; ++k) scale[k] = panel[k * height + a];
    for (int b = a; b < height; ++b) {
      double value = factor[*targets];
      for (int k = 0; k < Width; ++k) value -= scale[k] * panel[k * height + b];
      factor[*targets++] = value;
    }
  }
  return true;
}

double factorize(const Supernode* node, const Dropped& dropped, const int* targets, bool cautious,
                 double* factor) {
  LogSum log_diagonal;
  for (int j = 0; j < dropped.n_columns; j += node++->width) {
    if (!(node->width == 1
              ? eliminate_screened<1>(*node, dropped, cautious, factor, targets, log_diagonal)
              : eliminate_screened<2>(*node, dropped, cautious, factor, targets, log_diagonal))) {
      return __builtin_nan("");
    }
  }
  return log_diagonal.value();
}

GIBBOUS_INLINE Index twin_of(Index j, const Dropped& dropped) {
  return dropped.first_twinned + ((j - dropped.first_twinned) ^ 1);
}

double add_surplus(const Dropped& dropped, const double* factor, const double* x, double* out) {
  const double *values = factor + dropped.values, *diagonal = factor + dropped.diagonal;
  double form = 0;
  for (int j = 0; j < dropped.n_columns; ++j) {
    const double own = x[j];
    double total = 0;
    for (std::size_t k = dropped.start[j]; k < dropped.start[j + 1]; ++k) {
      const double value = values[k];
      total += value * x[dropped.rows[k]];
      out[dropped.rows[k]] -= value * own;
    }
    out[j] += diagonal[j] * own - total;
    form += own * (diagonal[j] * own - 2 * total);
  }
  for (Index j = dropped.first_twinned; j < dropped.n_columns; ++j) {
    const double product = diagonal[j + dropped.n_columns - dropped.first_twinned] * x[twin_of(j, dropped)];
    out[j] += product;
    form += product * x[j];
  }
  return form;
}

void add_surplus_many(const Dropped& dropped, const double* factor, const double* b, int stride,
                      double* out) {
  const double *values = factor + dropped.values, *diagonal = factor + dropped.diagonal;
  for (Index j = 0; j < dropped.n_columns; ++j) {
    for (int c = 0; c < stride; c += kLanes) {
      const Vec own = load(b + j * stride + c);
      Vec total = load(out + j * stride + c) + own * diagonal[j];
      if (j >= dropped.first_twinned)
        total += load(b + twin_of(j, dropped) * stride + c) *
                 diagonal[j + dropped.n_columns - dropped.first_twinned];
      for (std::size_t k = dropped.start[j]; k < dropped.start[j + 1]; ++k) {
        const Index other = Index{dropped.rows[k]} * stride + c;
        total -= load(b + other) * values[k];
        store(out + other, load(out + other) - own * values[k]);
      }
      store(out + j * stride + c, total);
    }
  }
}

}  // namespace

const ScreenedKernels screened_kernels = {factorize, add_surplus, add_surplus_many};

}  // namespace gibbous::GIBBOUS_ISA
