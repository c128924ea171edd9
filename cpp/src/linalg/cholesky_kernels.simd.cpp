#include "linalg/cholesky_kernels.hpp"

#include "simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

using Index = std::int64_t;

constexpr int kTile = 2 * kLanes;  // rows of a register tile, which has four columns
constexpr int kWide = 3;           // supernodes narrower than this are quicker in scalar loops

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

/// column[i] -= sum over k < count of panel(i, k) * scale * panel(j, k), for i from j to the end.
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

template <int Width>
GIBBOUS_INLINE void update_from_narrow(const Supernode& node, double* factor) {
  const int n_lower = node.height - Width;
  const double* lower = factor + node.values + Width;
  const Update* update = node.updates;
  for (int j = 0; j < n_lower; ++j) {
    update += j == update->end;
    const int* place = update->place;
    double* target = factor + update->values + Index{place[j]} * update->height;
    double scale[Width];
    for (int k = 0; k < Width; ++k) scale[k] = node.sign * lower[k * node.height + j];
    for (int i = j; i < n_lower; ++i) {
      double value = target[place[i]];
      for (int k = 0; k < Width; ++k) value -= scale[k] * lower[k * node.height + i];
      target[place[i]] = value;
    }
  }
}

/// Copies the lower rows into tiles of kTile rows, each stored column after column, padded with zeros.
GIBBOUS_INLINE void pack(const double* lower, int n_lower, int width, Index stride, double* packed) {
  const int whole = n_lower / kTile * kTile;
  for (int k = 0; k < width; ++k) {
    const double* column = lower + k * stride;
    for (int i = 0; i < whole; i += kTile) {
      __builtin_memcpy(packed + Index{i} * width + k * kTile, column + i, sizeof(double) * kTile);
    }
    double* last = packed + Index{whole} * width + k * kTile;
    store(last, Vec{});
    store(last + kLanes, Vec{});
    for (int i = whole; i < n_lower; ++i) last[i - whole] = column[i];
  }
}

void update_from_wide(const Supernode& node, double* factor, double* scratch) {
  const int width = node.width, n_lower = node.height - width;
  const int strip_stride = (n_lower / kTile + 1) * kTile;
  double *strip = scratch, *packed = scratch + 4 * strip_stride;
  pack(factor + node.values + width, n_lower, width, node.height, packed);

  const Update* update = node.updates;
  for (int first = 0; first < n_lower; first += 4) {
    const int top = first / kTile * kTile;
    const double* across = packed + Index{top} * width + (first - top);
    for (int i = top; i < n_lower; i += kTile) {
      const double* down = packed + Index{i} * width;
      Vec upper[4] = {}, lower[4] = {};
      for (int k = 0; k < width; ++k) {
        const Vec a = load(down + k * kTile), b = load(down + k * kTile + kLanes);
        for (int c = 0; c < 4; ++c) {
          upper[c] += a * across[k * kTile + c];
          lower[c] += b * across[k * kTile + c];
        }
      }
      for (int c = 0; c < 4; ++c) {
        store(strip + c * strip_stride + i, upper[c] * node.sign);
        store(strip + c * strip_stride + i + kLanes, lower[c] * node.sign);
      }
    }
    for (int j = first; j < first + 4 && j < n_lower; ++j) {
      update += j == update->end;
      const int* place = update->place;
      const double* product = strip + (j - first) * strip_stride;
      double* target = factor + update->values + Index{place[j]} * update->height;
      int i = j;
      for (; i + kLanes <= n_lower; i += kLanes) {
        if (place[i + kLanes - 1] - place[i] == kLanes - 1) {
          store(target + place[i], load(target + place[i]) - load(product + i));
        } else {
          for (int lane = i; lane < i + kLanes; ++lane) target[place[lane]] -= product[lane];
        }
      }
      for (; i < n_lower; ++i) target[place[i]] -= product[i];
    }
  }
}

double factorize(const Supernode* begin, const Supernode* end, double* factor, double* scratch) {
  LogSum log_diagonal;
  for (const Supernode* node = begin; node != end; ++node) {
    if (!factor_columns(factor + node->values, node->height, node->width, node->height, node->sign,
                        log_diagonal)) {
      return __builtin_nan("");
    }
    if (node->width == 1) {
      update_from_narrow<1>(*node, factor);
    } else if (node->width == 2) {
      update_from_narrow<2>(*node, factor);
    } else {
      update_from_wide(*node, factor, scratch);
    }
  }
  return log_diagonal.value();
}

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

double factorize_screened(const Supernode* node, const Dropped& dropped, const int* targets, bool cautious,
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

double factorize_panel(double* panel, int height, int width, int stride, double sign) {
  LogSum log_diagonal;
  return factor_columns(panel, height, width, stride, sign, log_diagonal) ? log_diagonal.value()
                                                                          : __builtin_nan("");
}

void forward(const Supernode* begin, const Supernode* end, const double* factor, double* x) {
  for (const Supernode* node = begin; node != end; ++node) {
    const int width = node->width, height = node->height, *rows = node->rows;
    const double* panel = factor + node->values;
    double* own = x + node->first;
    const int scalar_rows = width < kWide ? height : width + (height - width) % kLanes;
    for (int k = 0; k < width; ++k) {
      const double* column = panel + Index{k} * height;
      const double value = own[k] *= column[k];
      for (int i = k + 1; i < scalar_rows; ++i) x[rows[i]] -= column[i] * value;
    }
    for (int i = scalar_rows; i < height; i += kLanes) {
      Vec total{};
      for (int k = 0; k < width; ++k) total += load(panel + Index{k} * height + i) * own[k];
      for (int lane = 0; lane < kLanes; ++lane) x[rows[i + lane]] -= total[lane];
    }
  }
}

void backward(const Supernode* begin, const Supernode* end, const double* factor, double* x,
              double* scratch) {
  for (const Supernode* node = end; node != begin;) {
    --node;
    const int width = node->width, height = node->height, *rows = node->rows;
    const double* panel = factor + node->values;
    double* own = x + node->first;
    const int scalar_rows = width < kWide ? height : width + (height - width) % kLanes;
    if (scalar_rows < height) {
      for (int i = scalar_rows; i < height; i += kLanes) store(scratch + i, gather(x, rows + i));
      for (int k = 0; k < width; ++k) {
        Vec total{};
        for (int i = scalar_rows; i < height; i += kLanes) {
          total += load(panel + Index{k} * height + i) * load(scratch + i);
        }
        own[k] -= sum(total);
      }
    }
    for (int k = width - 1; k >= 0; --k) {
      const double* column = panel + Index{k} * height;
      double value = own[k];
      // From the far end, so that the value solved last is needed last.
      for (int i = scalar_rows - 1; i > k; --i) value -= column[i] * x[rows[i]];
      own[k] = value * column[k];
    }
  }
}

void forward_many(const Supernode* begin, const Supernode* end, const double* factor, double* b, int stride) {
  for (const Supernode* node = begin; node != end; ++node) {
    const int width = node->width, height = node->height, *rows = node->rows;
    const double* panel = factor + node->values;
    const int single_rows = width < kWide ? height : width + (height - width) % 4;
    for (double* part = b; part != b + stride; part += kLanes) {
      double* own = part + Index{node->first} * stride;
      for (int k = 0; k < width; ++k) {
        const double* column = panel + Index{k} * height;
        const Vec value = load(own + k * stride) * column[k];
        store(own + k * stride, value);
        for (int i = k + 1; i < single_rows; ++i) {
          double* row = part + Index{rows[i]} * stride;
          store(row, load(row) - value * column[i]);
        }
      }
      for (int i = single_rows; i < height; i += 4) {
        Vec total[4] = {};
        for (int k = 0; k < width; ++k) {
          for (int r = 0; r < 4; ++r) total[r] += load(own + k * stride) * panel[Index{k} * height + i + r];
        }
        for (int r = 0; r < 4; ++r) {
          double* row = part + Index{rows[i + r]} * stride;
          store(row, load(row) - total[r]);
        }
      }
    }
  }
}

void backward_many(const Supernode* begin, const Supernode* end, const double* factor, double* b,
                   int stride) {
  for (const Supernode* node = end; node != begin;) {
    --node;
    for (int k = node->width - 1; k >= 0; --k) {
      const double* column = factor + node->values + Index{k} * node->height;
      for (double* part = b; part != b + stride; part += kLanes) {
        double* own = part + Index{node->first + k} * stride;
        Vec total = load(own);
        for (int i = node->height - 1; i > k; --i)
          total -= load(part + Index{node->rows[i]} * stride) * column[i];
        store(own, total * column[k]);
      }
    }
  }
}

}  // namespace

const CholeskyKernels cholesky_kernels = {factorize_screened, add_surplus,     add_surplus_many,
                                          factorize,          factorize_panel, forward,
                                          backward,           forward_many,    backward_many};

}  // namespace gibbous::GIBBOUS_ISA
