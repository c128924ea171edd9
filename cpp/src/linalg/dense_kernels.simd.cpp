#include "linalg/dense_kernels.hpp"

#include "core/simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

using Index = std::int64_t;

constexpr int kMostAhead = 32;  // columns to prefetch; more would push out those still in use

/// Lane k of v[j] changes places with lane j of v[k].
GIBBOUS_INLINE void transpose(Vec (&v)[kLanes]) {
  for (int round = 1; round < kLanes; round *= 2) {
    Vec next[kLanes];
    for (int k = 0; k < kLanes / 2; ++k) {
      next[k] = alternate_lanes<0>(v[2 * k], v[2 * k + 1]);
      next[k + kLanes / 2] = alternate_lanes<1>(v[2 * k], v[2 * k + 1]);
    }
    for (int k = 0; k < kLanes; ++k) v[k] = next[k];
  }
}

GIBBOUS_INLINE void add_to(double* to, Vec v) { store(to, load(to) + v); }

/// Adds four rows of A'B, kWidth vectors wide. With one vector, even and odd rows have sums of their own, so
/// that no addition waits for the last.
template <int kWidth>
GIBBOUS_INLINE void add_gram_tile(const double* a, const double* b, Index n, Index stride, double scale,
                                  double* out) {
  constexpr int kRows = kWidth == 1 ? 2 : 1;
  Vec total[kRows][4][kWidth] = {};
  const auto add_row = [&](Index i, Vec(&sums)[4][kWidth]) {
    for (int k = 0; k < 4; ++k) {
      for (int w = 0; w < kWidth; ++w) sums[k][w] += load(b + i * stride + w * kLanes) * a[i * stride + k];
    }
  };
  Index i = 0;
  for (; i + kRows <= n; i += kRows) {
    for (int r = 0; r < kRows; ++r) add_row(i + r, total[r]);
  }
  if (i < n) add_row(i, total[0]);
  for (int k = 0; k < 4; ++k) {
    for (int w = 0; w < kWidth; ++w)
      add_to(out + k * stride + w * kLanes,
             scale * (kRows == 1 ? total[0][k][w] : total[0][k][w] + total[kRows - 1][k][w]));
  }
}

void add_gram(const double* a, const double* b, Index n, int n_columns, int stride, double scale,
              double* out) {
  constexpr int kWide = 3;
  const Index rows_in_cache = stride > 64 ? 64 : 256;
  for (Index begin = 0; begin < n; begin += rows_in_cache) {
    const Index count = begin + rows_in_cache < n ? rows_in_cache : n - begin;
    const double *left = a + begin * stride, *right = b + begin * stride;
    for (Index first = 0; first < n_columns; first += 4) {
      Index c = first / kLanes * kLanes;
      for (; c + kWide * kLanes <= stride; c += kWide * kLanes)
        add_gram_tile<kWide>(left + first, right + c, count, stride, scale, out + first * stride + c);
      for (; c < stride; c += kLanes)
        add_gram_tile<1>(left + first, right + c, count, stride, scale, out + first * stride + c);
    }
  }
}

void add_row_dots(const double* b, Index n, int stride, const double* v, double scale, double* out) {
  Index i = 0;
  for (; i + kLanes <= n; i += kLanes, b += kLanes * stride) {
    Vec total[kLanes];
    for (int k = 0; k < kLanes; ++k) total[k] = load(b + k * stride) * load(v);
    for (int c = kLanes; c < stride; c += kLanes) {
      for (int k = 0; k < kLanes; ++k) total[k] += load(b + k * stride + c) * load(v + c);
    }
    add_to(out + i, scale * sums(total));
  }
  for (; i < n; ++i, b += stride) {
    Vec total = load(b) * load(v);
    for (int c = kLanes; c < stride; c += kLanes) total += load(b + c) * load(v + c);
    out[i] += scale * sum(total);
  }
}

void add_row_sum(const double* b, Index n, int stride, const double* v, double scale, double* out) {
  for (int c = 0; c < stride; c += kLanes) {
    Vec total[4] = {};
    Index i = 0;
    for (; i + 4 <= n; i += 4) {
      for (int k = 0; k < 4; ++k) total[k] += load(b + (i + k) * stride + c) * v[i + k];
    }
    for (; i < n; ++i) total[0] += load(b + i * stride + c) * v[i];
    add_to(out + c, scale * ((total[0] + total[1]) + (total[2] + total[3])));
  }
}

void weigh_rows(const double* a, int n, int stride, const double* weight, const double* extra, int column,
                double* out) {
  for (int c = 0; c < stride; c += kLanes) {
    const Vec marker = lane_numbers() == static_cast<double>(column - c) ? splat(1) : Vec{};
    for (Index i = 0; i < n; ++i) {
      store(out + i * stride + c, load(a + i * stride + c) * weight[i] + marker * extra[i]);
    }
  }
}

void scatter_rows(const double* a, int n, int stride, const int* index, const double* weight, double* out) {
  for (int c = 0; c < stride; c += kLanes) {
    for (Index i = 0; i < n; ++i) {
      const Vec row = load(a + i * stride + c);
      add_to(out + Index{index[i]} * stride + c, weight != nullptr ? row * weight[i] : row);
    }
  }
}

// The two solves take whole vectors from the right end of a row, so that they read x as it was written.
void solve_upper(const double* u, int n, int stride, double* x) {
  for (int j = n - 1; j >= 0; --j) {
    const double* row = u + Index{j} * stride;
    double value = x[j];
    int i = n;
    if (n - j > 2 * kLanes) {
      Vec total{};
      for (; i - j > 2 * kLanes; i -= kLanes) total += load(row + i - kLanes) * load(x + i - kLanes);
      value -= sum(total);
    }
    while (--i > j) value -= row[i] * x[i];
    x[j] = value * row[j];
  }
}

void solve_transposed(const double* u, int n, int stride, double* x) {
  for (int j = 0; j < n; ++j) {
    const double* row = u + Index{j} * stride;
    const double value = x[j] *= row[j];
    int end = n;
    for (; end - j > kLanes; end -= kLanes) add_to(x + end - kLanes, -value * load(row + end - kLanes));
    for (int i = j + 1; i < end; ++i) x[i] -= value * row[i];
  }
}

void to_rows(const double* x, int n, int n_columns, int stride, double* out) {
  for (int c = 0; c < stride; c += kLanes) {
    for (Index i = 0; i < n; i += kLanes) {
      Vec tile[kLanes];
      for (int k = 0; k < kLanes; ++k) tile[k] = c + k < n_columns ? load(x + Index{c + k} * n + i) : Vec{};
      transpose(tile);
      for (int k = 0; k < kLanes; ++k) store(out + (i + k) * stride + c, tile[k]);
    }
  }
}

/// The products take kColumns at once, each from end to end, which is the order that memory serves fastest.
template <int kColumns>
GIBBOUS_INLINE void add_columns(const double* x, Index n, Index ahead, const double* v, double scale,
                                const double* start, double* out) {
  double scaled[kColumns];
  for (int j = 0; j < kColumns; ++j) scaled[j] = scale * v[j];
  for (int i = 0; i < n; i += kLanes) {
    Vec total = load(start + i);
    for (int j = 0; j < kColumns; ++j) {
      if (j % 2 == 0 && i % kMaxLanes == 0)
        prefetch(x + j * n + i, ahead);  // the rest in the transposed product
      total += load(x + j * n + i) * scaled[j];
    }
    store(out + i, total);
  }
}

void add_product(const double* x, int n, int n_columns, const double* v, double scale, const double* start,
                 double* out) {
  for (int i = 0; i < n; i += kMaxLanes) prefetch(start + i, n);
  if (n_columns == 0) __builtin_memmove(out, start, sizeof(double) * n);
  const Index ahead = Index{n} * (n_columns < kMostAhead ? n_columns : kMostAhead);
  Index j = 0;
  for (; j + 4 <= n_columns; j += 4, start = out)
    add_columns<4>(x + j * n, n, ahead, v + j, scale, start, out);
  for (; j + 2 <= n_columns; j += 2, start = out)
    add_columns<2>(x + j * n, n, ahead, v + j, scale, start, out);
  if (j < n_columns) add_columns<1>(x + j * n, n, ahead, v + j, scale, start, out);
}

template <int kColumns>
GIBBOUS_INLINE void add_column_dots(const double* x, Index n, Index ahead, const double* v, double* out) {
  Vec total[kColumns][kMaxLanes / kLanes] = {};
  for (int i = 0; i < n; i += kMaxLanes) {
    for (int j = 0; j < kColumns; ++j) {
      if (j % 2 == 1) prefetch(x + j * n + i, ahead);
      for (int k = 0; k < kMaxLanes / kLanes; ++k)
        total[j][k] += load(x + j * n + i + k * kLanes) * load(v + i + k * kLanes);
    }
  }
  for (int j = 0; j < kColumns; ++j) {
    for (int k = 1; k < kMaxLanes / kLanes; ++k) total[j][0] += total[j][k];
    out[j] += sum(total[j][0]);
  }
}

void add_transposed_product(const double* x, int n, int n_columns, const double* v, double* out) {
  const Index ahead = n_columns <= kMostAhead ? Index{n} * n_columns : 0;
  Index j = 0;
  for (; j + 4 <= n_columns; j += 4) add_column_dots<4>(x + j * n, n, ahead, v, out + j);
  for (; j + 2 <= n_columns; j += 2) add_column_dots<2>(x + j * n, n, ahead, v, out + j);
  if (j < n_columns) add_column_dots<1>(x + j * n, n, ahead, v, out + j);
}

void add_gathered(const double* table, int n, const int* index, const double* weight, double scale,
                  double* out) {
  for (int i = 0; i < n; i += kLanes) {
    prefetch(index + i, n);
    const Vec value = scale * gather(table, index + i);
    add_to(out + i, weight != nullptr ? value * load(weight + i) : value);
  }
}

void transform_rows(double* x, Index n, int n_columns, const double* m) {
  constexpr int kVectors = 4, kRows = kVectors * kLanes;
  Vec strip[kMostTransformed][kVectors];
  for (Index first = 0; first < n; first += kRows) {
    const auto copy = [count = n - first](void* to, const void* from) {
      if (count >= kRows) {
        __builtin_memcpy(to, from, sizeof(double) * kRows);
      } else {
        __builtin_memcpy(to, from, sizeof(double) * count);
      }
    };
    for (int j = 0; j < n_columns; ++j) {
      for (Vec& part : strip[j]) part = Vec{};
      copy(strip[j], x + j * n + first);
    }
    for (int i = 0; i < n_columns; i += 2) {
      const int next = i + 1 < n_columns ? i + 1 : i;
      Vec one[kVectors] = {}, other[kVectors] = {};
      for (int j = 0; j < n_columns; ++j) {
        for (int v = 0; v < kVectors; ++v) {
          one[v] += strip[j][v] * m[j * n_columns + i];
          other[v] += strip[j][v] * m[j * n_columns + next];
        }
      }
      copy(x + i * n + first, one);
      copy(x + next * n + first, other);
    }
  }
}

}  // namespace

const DenseKernels dense_kernels = {kLanes,
                                    add_gram,
                                    add_row_dots,
                                    add_row_sum,
                                    weigh_rows,
                                    scatter_rows,
                                    solve_upper,
                                    solve_transposed,
                                    to_rows,
                                    add_product,
                                    add_transposed_product,
                                    add_gathered,
                                    transform_rows};

}  // namespace gibbous::GIBBOUS_ISA
