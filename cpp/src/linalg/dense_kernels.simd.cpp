#include "linalg/dense_kernels.hpp"

#include "core/simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

using Index = std::int64_t;

GIBBOUS_INLINE void add_to(double* to, Vec v) { store(to, load(to) + v); }

void add_gram(const double* a, const double* b, Index n, int n_columns, int stride, double scale,
              double* out) {
  constexpr Index kRowsInCache = 256;
  for (Index begin = 0; begin < n; begin += kRowsInCache) {
    const Index end = begin + kRowsInCache < n ? begin + kRowsInCache : n;
    for (int first = 0; first < n_columns; first += 4) {
      for (int c = first / kLanes * kLanes; c < stride; c += kLanes) {
        Vec even[4] = {}, odd[4] = {};
        Index i = begin;
        for (; i + 1 < end; i += 2) {
          for (int k = 0; k < 4; ++k) {
            even[k] += load(b + i * stride + c) * a[i * stride + first + k];
            odd[k] += load(b + (i + 1) * stride + c) * a[(i + 1) * stride + first + k];
          }
        }
        for (int k = 0; k < 4; ++k) {
          if (i < end) even[k] += load(b + i * stride + c) * a[i * stride + first + k];
          add_to(out + Index{first + k} * stride + c, scale * (even[k] + odd[k]));
        }
      }
    }
  }
}

void add_row_dots(const double* b, Index n, int stride, const double* v, double scale, double* out) {
  for (Index i = 0; i < n; ++i, b += stride) {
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
      if (c % kMaxLanes == 0) prefetch(a + i * stride + c, Index{n} * stride);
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

void add_product(const double* x, int n, int n_columns, const double* v, double scale, const double* start,
                 double* out) {
  for (int i = 0; i < n; i += kMaxLanes) {
    prefetch(start + i, n);

    Vec total[kMaxLanes / kLanes] = {};
    for (Index j = 0; j < n_columns; ++j) {
      if (j % 2 == 0) prefetch(x + j * n + i, Index{n} * n_columns);  // the rest in the transposed product
      for (int k = 0; k < kMaxLanes / kLanes; ++k) total[k] += load(x + j * n + i + k * kLanes) * v[j];
    }
    for (int k = 0; k < kMaxLanes / kLanes; ++k) {
      store(out + i + k * kLanes, load(start + i + k * kLanes) + scale * total[k]);
    }
  }
}

void add_transposed_product(const double* x, int n, int n_columns, const double* v, double* out) {
  for (Index j = 0; j < n_columns; ++j) {
    Vec total[kMaxLanes / kLanes] = {};
    for (int i = 0; i < n; i += kMaxLanes) {
      if (j % 2 == 1) prefetch(x + j * n + i, Index{n} * n_columns);
      for (int k = 0; k < kMaxLanes / kLanes; ++k)
        total[k] += load(x + j * n + i + k * kLanes) * load(v + i + k * kLanes);
    }
    for (const Vec part : total) out[j] += sum(part);
  }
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

const DenseKernels dense_kernels = {kLanes,       add_gram,      add_row_dots, add_row_sum,
                                    weigh_rows,   scatter_rows,  add_product,  add_transposed_product,
                                    add_gathered, transform_rows};

}  // namespace gibbous::GIBBOUS_ISA
