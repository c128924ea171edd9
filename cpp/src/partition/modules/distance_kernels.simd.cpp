#include "partition/modules/distance_kernels.hpp"

#include "core/simd/special.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

void sums(const double* row, const int* index, int count, double* out) {
  // Distances lie between 1e-60 and 1e60, so a product of four needs only one logarithm.
  Vec total{}, logs{};
  for (int j = 0; j < count;) {
    Vec product = splat(1);
    for (int factor = 0; factor < 4 && j < count; ++factor, j += kLanes) {
      Vec distance{};
      if (j + kLanes <= count) {
        distance = gather(row, index + j);
      } else {
        for (int lane = 0; lane < kLanes; ++lane)
          distance[lane] = j + lane < count ? row[index[j + lane]] : 0;
      }
      total += distance;
      product *= distance > 0 ? distance : splat(1);
    }
    logs += log(product);
  }
  out[0] = sum(total);
  out[1] = sum(logs);
}

/// log_gamma(), with one logarithm in place of two where no lane is below 8, as is usual here.
GIBBOUS_INLINE Vec log_gamma_of_large(Vec x) {
  Vec steps{};
  if (const Mask small = x < 8; true_lanes(small) != 0) {
    Vec product = x;
    for (int step = 1; step < 8; ++step) product *= min(x, splat(8)) + step;
    steps = small ? log(product) : Vec{};
    x = small ? x + 8 : x;
  }
  return (x - 0.5) * log(x) - x + kLogRootTwoPi + stirling_remainder(x) - steps;
}

void log_gamma_integrals(double* shapes, const double* rates, int count) {
  for (int j = 0; j < count; j += kLanes) {
    const Mask used = lane_numbers() < splat(count - j);
    const Vec shape = used ? load(shapes + j) : splat(8), rate = used ? load(rates + j) : splat(1);
    store(shapes + j, log_gamma_of_large(shape) - shape * log(rate));
  }
}

}  // namespace

const DistanceKernels distance_kernels = {sums, log_gamma_integrals};

}  // namespace gibbous::GIBBOUS_ISA
