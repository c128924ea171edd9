#include "linalg/bundle_kernels.hpp"

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

using Index = std::int64_t;

/// Calls visit(bundle) on each. The loops over single columns, the commonest, unroll in a copy of their own.
template <class Visit>
GIBBOUS_INLINE void for_each(const Bundle* begin, const Bundle* end, Visit visit) {
  for (; begin != end; ++begin) {
    const Bundle own = *begin;
    if (own.width == 1) {
      visit(Bundle{own.first, own.count, 1, own.n_lower, own.pitch, own.values, own.lower, own.targets});
    } else {
      visit(own);
    }
  }
}

#define GIBBOUS_EACH (const Bundle bundle) __attribute__((always_inline))

/// Calls subtract(r, rows[r] . other) for `n_rows` rows that lie one after another, each of `length`.
template <class Subtract>
GIBBOUS_INLINE void for_each_dot(const double* rows, int n_rows, Index length, const double* other,
                                 Subtract subtract) {
  int r = 0;
  for (; r + kLanes <= n_rows; r += kLanes, rows += kLanes * length) {
    Vec total[kLanes] = {};
    for (Index i = 0; i < length; i += kLanes) {
      for (int k = 0; k < kLanes; ++k) total[k] += load(rows + k * length + i) * load(other + i);
    }
    const Vec dots = sums(total);
    for (int k = 0; k < kLanes; ++k) subtract(r + k, dots[k]);
  }
  for (; r < n_rows; ++r, rows += length) {
    Vec total{};
    for (Index i = 0; i < length; i += kLanes) total += load(rows + i) * load(other + i);
    subtract(r, sum(total));
  }
}

double factorize(const Bundle* begin, const Bundle* end, double* factor) {
  Vec log_pivots{};
  for_each(begin, end, [&] GIBBOUS_EACH {
    const Index pitch = bundle.pitch, length = bundle.width * pitch;
    for (int c = 0; c < bundle.width; ++c) {
      for (int j = 0; j < bundle.count; j += kLanes) {
        double* own = factor + bundle.array(c, 0) + j;
        const auto remainder = [&](const double* row) {
          Vec value = load(row + c * pitch);
          for (int e = 0; e < c; ++e) value -= load(row + e * pitch) * load(own + e * pitch);
          return value;
        };
        const Vec pivot = lane_numbers() < splat(bundle.count - j) ? remainder(own) : splat(1);
        log_pivots += ((pivot > 1e-200) & (pivot < 1e200)) ? log(pivot) : splat(__builtin_nan(""));
        const Vec inverse = 1 / sqrt(pivot);
        store(own + c * pitch, inverse);
        for (int r = c + 1; r < bundle.width + bundle.n_lower; ++r) {
          double* row = factor + bundle.array(r, 0) + j;
          store(row + c * pitch, remainder(row) * inverse);
        }
      }
    }
    const double* lower = factor + bundle.array(bundle.width, 0);
    const Index* targets = bundle.targets;
    for (int a = 0; a < bundle.n_lower; targets += ++a)
      for_each_dot(lower, a + 1, length, lower + a * length,
                   [&](int b, double dot) { factor[targets[b]] -= dot; });
  });
  return sum(log_pivots) / 2;
}

void forward(const Bundle* begin, const Bundle* end, const double* factor, double* x) {
  for_each(begin, end, [&] GIBBOUS_EACH {
    const Index pitch = bundle.pitch;
    alignas(64) double solved[Bundle::kMostColumns];
    for (int c = 0; c < bundle.width; ++c) {
      const double* row = factor + bundle.array(c, 0);
      double* own = x + bundle.first + c * bundle.count;
      for (int j = 0; j < bundle.count; j += kLanes) {
        Vec value = load_up_to(own + j, bundle.count - j);
        for (int e = 0; e < c; ++e) value -= load(row + e * pitch + j) * load(solved + e * pitch + j);
        value *= load(row + c * pitch + j);
        store(solved + c * pitch + j, value);
        store_up_to(own + j, value, bundle.count - j);
      }
    }
    for_each_dot(factor + bundle.array(bundle.width, 0), bundle.n_lower, bundle.width * pitch, solved,
                 [&](int r, double dot) { x[bundle.lower[r]] -= dot; });
  });
}

/// The sum of L(r, c) x[r] over the rows below the diagonal, for a vector of blocks from the j-th.
GIBBOUS_INLINE Vec below_diagonal(const Bundle& bundle, const double* factor, const double* x, int c, int j) {
  Vec total{};
  for (int r = 0; r < bundle.n_lower; ++r)
    total += load(factor + bundle.array(bundle.width + r, c) + j) * x[bundle.lower[r]];
  for (int r = bundle.width - 1; r > c; --r) {
    total += load(factor + bundle.array(r, c) + j) *
             load_up_to(x + bundle.first + r * bundle.count + j, bundle.count - j);
  }
  return total;
}

void backward(const Bundle* begin, const Bundle* end, const double* factor, double* x) {
  for_each(begin, end, [&] GIBBOUS_EACH {
    for (int c = bundle.width - 1; c >= 0; --c) {
      double* own = x + bundle.first + c * bundle.count;
      for (int j = 0, left = bundle.count; left > 0; j += kLanes, left -= kLanes) {
        const Vec value = load_up_to(own + j, left) - below_diagonal(bundle, factor, x, c, j);
        store_up_to(own + j, value * load(factor + bundle.array(c, c) + j), left);
      }
    }
  });
}

void multiply_transposed(const Bundle* begin, const Bundle* end, const double* factor, double* x) {
  for_each(begin, end, [&] GIBBOUS_EACH {
    for (int c = 0; c < bundle.width; ++c) {
      double* own = x + bundle.first + c * bundle.count;
      for (int j = 0, left = bundle.count; left > 0; j += kLanes, left -= kLanes) {
        const Vec value = load_up_to(own + j, left) / load(factor + bundle.array(c, c) + j);
        store_up_to(own + j, value + below_diagonal(bundle, factor, x, c, j), left);
      }
    }
  });
}

/// Takes the solved rows of B, from `own` on, off kRows lower rows from the r-th.
template <int kRows>
GIBBOUS_INLINE void subtract_solved(const Bundle& bundle, const double* factor, int r, const double* own,
                                    double* b, Index stride) {
  constexpr int kTurns =
      kRows == 1 ? 4 : 1;  // sums that take turns, so that none waits for the last addition
  const Index length = Index{bundle.width} * bundle.pitch;
  Vec total[kTurns][kRows] = {};
  for (int c = 0; c < bundle.width; ++c, own += bundle.count * stride) {
    const double* entries = factor + bundle.array(bundle.width + r, c);
    const auto add = [&](int j, Vec(&to)[kRows]) {
      for (int k = 0; k < kRows; ++k) to[k] += load(own + j * stride) * entries[k * length + j];
    };
    int j = 0;
    for (; j + kTurns <= bundle.count; j += kTurns) {
      for (int turn = 0; turn < kTurns; ++turn) add(j + turn, total[turn]);
    }
    for (; j < bundle.count; ++j) add(j, total[0]);
  }
  for (int k = 0; k < kRows; ++k) {
    for (int turn = 1; turn < kTurns; ++turn) total[0][k] += total[turn][k];
    double* row = b + bundle.lower[r + k] * stride;
    store(row, load(row) - total[0][k]);
  }
}

void forward_many(const Bundle* begin, const Bundle* end, const double* factor, double* b, int stride) {
  for_each(begin, end, [&] GIBBOUS_EACH {
    const Index pitch = bundle.pitch, next_column = Index{bundle.count} * stride;
    for (double* part = b; part != b + stride; part += kLanes) {
      double* own = part + Index{bundle.first} * stride;
      for (int c = 0; c < bundle.width; ++c) {
        const double* row = factor + bundle.array(c, 0);
        for (Index j = 0; j < bundle.count; ++j) {
          Vec value = load(own + c * next_column + j * stride);
          for (int e = 0; e < c; ++e) value -= load(own + e * next_column + j * stride) * row[e * pitch + j];
          store(own + c * next_column + j * stride, value * row[c * pitch + j]);
        }
      }
      int r = 0;
      for (; r + 8 <= bundle.n_lower; r += 8) subtract_solved<8>(bundle, factor, r, own, part, stride);
      for (; r < bundle.n_lower; ++r) subtract_solved<1>(bundle, factor, r, own, part, stride);
    }
  });
}

#undef GIBBOUS_EACH

}  // namespace

const BundleKernels bundle_kernels = {factorize, forward, backward, multiply_transposed, forward_many};

}  // namespace gibbous::GIBBOUS_ISA
