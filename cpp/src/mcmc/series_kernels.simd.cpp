#include "mcmc/series_kernels.hpp"

#include "core/simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

/// Calls visit(vector, 0 or 1) over the values, with `filler` past the end. Alternating between two
/// accumulators hides the latency of addition.
template <class Visit>
GIBBOUS_INLINE void scan(const double* x, std::ptrdiff_t n, double filler, Visit visit) {
  std::ptrdiff_t i = 0;
  for (; i + 2 * kLanes <= n; i += 2 * kLanes) visit(load(x + i), 0), visit(load(x + i + kLanes), 1);
  double rest[2 * kLanes];
  for (int k = 0; k < 2 * kLanes; ++k) rest[k] = i + k < n ? x[i + k] : filler;
  visit(load(rest), 0), visit(load(rest + kLanes), 1);
}

Moments moments(const double* x, std::ptrdiff_t n) {
  const double origin = x[0] - x[0] == 0 ? x[0] : 0;  // makes the mean of a constant exact
  Vec total[2] = {}, squares[2] = {}, lowest = splat(x[0]), highest = lowest;
  Mask nan{};
  scan(x, n, x[0], [&](Vec v, int side) {
    total[side] += v - origin;
    lowest = min(v, lowest);
    highest = max(v, highest);
    nan |= v != v;
  });
  Moments result = {origin + sum(total[0] + total[1]) / static_cast<double>(n), 0, x[0], x[0],
                    true_lanes(nan) != 0};
  const double mean = result.mean;
  scan(x, n, mean, [&](Vec v, int side) { squares[side] += (v - mean) * (v - mean); });
  result.squares = sum(squares[0] + squares[1]);
  for (int lane = 0; lane < kLanes; ++lane) {
    if (lowest[lane] < result.lowest) result.lowest = lowest[lane];
    if (highest[lane] > result.highest) result.highest = highest[lane];
  }
  return result;
}

void add_lagged_products(const double* x, std::ptrdiff_t n, std::ptrdiff_t first_lag, double* sums) {
  Vec total[kLagsAtOnce] = {};
  for (std::ptrdiff_t i = 0; i + first_lag < n; i += kLanes) {
    for (int k = 0; k < kLagsAtOnce; ++k) total[k] += load(x + i) * load(x + i + first_lag + k);
  }
  for (int k = 0; k < kLagsAtOnce; ++k) sums[k] += sum(total[k]);
}

}  // namespace

const SeriesKernels series_kernels = {moments, add_lagged_products};

}  // namespace gibbous::GIBBOUS_ISA
