#pragma once

#include <cstddef>
#include <cstdint>

#include "core/simd/dispatch.hpp"

namespace gibbous {

/// The four words of one xoshiro256++ generator per lane.
using LaneState = std::uint64_t[4][kMaxLanes];

/// For b >= 10, PG(b, z) is b * shift + sum_i Gamma(b * shape[i]) / (rate[i] + z^2 / 2) to within Kolmogorov
/// distance 1e-9. Entries go by bin: the exponent and top two mantissa bits of 1 + z^2 / pi^2.
struct GammaSumTable {
  static constexpr int kBins = 32, kTerms = 4;
  static constexpr double kLeastShape = 10, kLargestTilt = 48;
  double shift[kBins], shape[kTerms][kBins], rate[kTerms][kBins];
};

const GammaSumTable& gamma_sum_table();

/// The kernel takes b and |z| up to this size, past which intermediate values could overflow.
inline constexpr double kLargestOrdinary = 1e50;

struct VariateKernels {
  void (*normal)(LaneState& state, double* out, std::size_t n);
  /// Returns false if it met arguments that are not ordinary; it writes NaN for those.
  bool (*polya_gamma)(LaneState& state, const GammaSumTable& table, const double* b, const double* z,
                      double* out, std::size_t n);
};

GIBBOUS_DECLARE_KERNELS(VariateKernels, variate_kernels)

}  // namespace gibbous
