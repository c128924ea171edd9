// Special functions on vectors, good to about 1e-13.
#pragma once

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {

inline constexpr double kLogRootTwoPi = 0.9189385332046728;
inline constexpr double kRootTwoPi = 2.5066282746310002;

/// e^x - 1, accurate near 0, given e^x.
GIBBOUS_INLINE Vec expm1(Vec x, Vec exponential) {
  const Vec tail = 1. / 120 + x * (1. / 720 + x * (1. / 5040));
  return abs(x) < 0.02 ? x * (1 + x * (1. / 2 + x * (1. / 6 + x * (1. / 24 + x * tail)))) : exponential - 1;
}

/// log Gamma(x), less (x - 1/2) log(x) - x + log(2 pi) / 2, for x >= 8.
GIBBOUS_INLINE Vec stirling_remainder(Vec x) {
  const Vec u = 1 / x, t = u * u, last = 1. / 1680 - t * (1. / 1188 - t * (691. / 360360));
  return u * (1. / 12 - t * (1. / 360 - t * (1. / 1260 - t * last)));
}

/// The gamma function's relatives at x > 0, from Stirling's series at x + 8.
struct Stirling {
  GIBBOUS_INLINE explicit Stirling(Vec x) : shifted(x + 8), product(x), derivative(splat(1)) {
    for (int k = 1; k < 8; ++k) {
      derivative = derivative * (x + k) + product;
      product *= x + k;
    }
  }

  GIBBOUS_INLINE Vec remainder() const { return stirling_remainder(shifted); }
  /// digamma(x) - log(shifted)
  GIBBOUS_INLINE Vec digamma_remainder() const {
    const Vec u = 1 / shifted, t = u * u;
    return -0.5 * u - t * (1. / 12 - t * (1. / 120 - t * (1. / 252 - t / 240))) - derivative / product;
  }

  Vec shifted, product, derivative;  // x + 8, x (x + 1) ... (x + 7), and that product's derivative
};

// The arguments of these four lie between 1e-150 and 1e30.
GIBBOUS_INLINE Vec log_gamma(Vec x) {
  const Stirling s(x);
  return (s.shifted - 0.5) * log(s.shifted) - s.shifted + kLogRootTwoPi + s.remainder() - log(s.product);
}

GIBBOUS_INLINE Vec digamma(Vec x) {
  const Stirling s(x);
  return log(s.shifted) + s.digamma_remainder();
}

/// log Gamma(a + m) - log Gamma(a), without the cancellation of two large values.
GIBBOUS_INLINE Vec log_rising(Vec a, Vec m) {
  const Stirling from(a), to(a + m);
  return (from.shifted - 0.5) * log1p(m / from.shifted) + m * (log(to.shifted) - 1) +
         (to.remainder() - from.remainder()) + log(from.product / to.product);
}

/// Its derivative in a.
GIBBOUS_INLINE Vec log_rising_slope(Vec a, Vec m) {
  const Stirling from(a), to(a + m);
  return log1p(m / from.shifted) + (to.digamma_remainder() - from.digamma_remainder());
}

/// P(Z > x) e^(x^2 / 2) for a standard normal Z and x >= 0. Times x + 5, it is a polynomial that interpolates
/// at the 21 Chebyshev points in (x - 5) / (x + 5).
GIBBOUS_INLINE Vec scaled_normal_tail(Vec x) {
  constexpr double kCoefficients[] = {
      4.0220618974194424e-09, -2.1071993517860977e-09, -5.261433231973988e-08,  2.8641636383635213e-08,
      4.1034190241121615e-07, -3.211861445464395e-07,  -2.7467631253715456e-06, 3.969592524488876e-06,
      1.6667443487531622e-05, -4.975736456267914e-05,  -5.9370425184640665e-05, 0.0005448973747335278,
      -0.0007978706547228447, -0.0029933764507055435,  0.02079506697189401,     -0.06911863873979271,
      0.16502036615836624,    -0.31353315666969156,    0.49530561597030376,     -0.6653825028900797,
      0.7691930497500614};
  const Vec inverse = 1 / (x + 5), t = (x - 5) * inverse, t2 = t * t;
  Vec even = splat(kCoefficients[0]), odd{};
  for (int k = 1; k < 21; k += 2) {
    odd = odd * t2 + kCoefficients[k];
    even = even * t2 + kCoefficients[k + 1];
  }
  return (even + t * odd) * inverse;
}

}  // namespace gibbous::GIBBOUS_ISA
