#include <cmath>

#include "core/checks.hpp"
#include "core/random/variate_kernels.hpp"
#include "gibbous/core/random.hpp"

namespace gibbous {
namespace {

/// PG(b, z) where b or z >= 0 is too large for the kernel.
double extreme_polya_gamma(LaneState& state, double b, double z) {
  if (b > kLargestOrdinary || b * z > kLargestOrdinary) {  // the spread is far below the mean's last digit
    return b * (z < 1e-8 ? 0.25 : 0.5 * std::tanh(z / 2) / z);
  }
  // At large tilts the law is an inverse Gaussian, and PG(b, z) = PG(b t, z / t) / t^2.
  const double tilt = 1e6, t = z / tilt, shape = b * t;
  double draw = 0;
  variate_kernels().polya_gamma(state, gamma_sum_table(), &shape, &tilt, &draw, 1);
  return draw / t / t;
}

}  // namespace

VectorRng::VectorRng(Rng& source) {
  for (int lane = 0; lane < kMaxLanes; ++lane) {
    Rng stream(source.bits());  // hashed, so that no lane is a linear image of the source
    for (auto& word : lanes_) word[lane] = stream.bits();
  }
}

void VectorRng::normal(std::span<double> out) { variate_kernels().normal(lanes_, out.data(), out.size()); }

void VectorRng::polya_gamma(std::span<const double> b, std::span<const double> z, std::span<double> out) {
  require(b.size() == out.size() && z.size() == out.size(), "b, z and out must have one length");
  if (variate_kernels().polya_gamma(lanes_, gamma_sum_table(), b.data(), z.data(), out.data(), out.size())) {
    return;
  }
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (std::isnan(out[i]) && b[i] >= 0 && std::isfinite(b[i]) && std::isfinite(z[i])) {
      out[i] = extreme_polya_gamma(lanes_, b[i], std::abs(z[i]));
    }
  }
}

}  // namespace gibbous
