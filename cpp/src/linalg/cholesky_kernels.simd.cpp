#include "linalg/cholesky_kernels.hpp"

#include "linalg/panel.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr int kTile = 2 * kLanes;  // rows of a register tile, which has four columns
constexpr int kWide = 3;           // supernodes narrower than this are quicker in scalar loops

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
    for (int i = whole; i < whole + kTile; i += kLanes)
      store(last + i - whole, i < n_lower ? load_up_to(column + i, n_lower - i) : Vec{});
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

const CholeskyKernels cholesky_kernels = {factorize, factorize_panel, forward,
                                          backward,  forward_many,    backward_many};

}  // namespace gibbous::GIBBOUS_ISA
