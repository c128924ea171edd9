// The densities that the exact Polya-Gamma samplers accept against. docs/polya-gamma.md derives them.
#pragma once

#include "core/random/lane_variates.hpp"

namespace gibbous::GIBBOUS_ISA {

// PG(1, z) has the density of an inverse Gaussian times R(x) = prod_n (1 - exp(-n / x))^3, which falls from 1
// to 0. Below kDampedTilt the proposal is tilted by exp(-x), and R(x) <= kDampedBound exp(-x).
inline constexpr double kDampedTilt = 2.4, kDampedBound = 1.214;

struct Bracket {
  Vec lower, upper;
};

/// Bounds on R(x) from its alternating series, given q = exp(-1 / min(x, 2)).
GIBBOUS_INLINE Bracket bracket_unit_ratio(Vec x, Vec q) {
  const Vec q3 = q * q * q, q6 = q3 * q3, q10 = q6 * q3 * q;
  const Vec upper = (1 - 3 * q) + (5 * q3 - 7 * q6) + 9 * q10;
  return {x > 2 ? Vec{} : upper - 11 * q10 * (q3 * q * q), upper};
}

/// R(x) to rounding: ten terms of the series, or past 1 the first term of its modular transform.
GIBBOUS_INLINE Vec unit_ratio(Vec x) {
  const Vec q = exp(-1 / x), turn = 2 * kPi * x;
  Vec series = splat(1), step = splat(1), power = splat(1);
  for (int n = 1; n < 10; ++n) {
    step *= q;
    power *= -step;
    series += (2. * n + 1) * power;
  }
  return x <= 1 ? series : turn * sqrt(turn) * exp(0.125 / x - kPi * kPi / 2 * x);
}

// PG(b, z) has Levy density b c x^(-3/2) exp(-x z^2 / 2) phi(x), with phi a theta function. It splits as
// phi(x) = exp(-kGaussianRate x) + kGaussianRate x exp(-kHalfGammaRate x) + a remainder that is not negative,
// and whose Levy density at b = 1, z = 0 is under kRemainderBound exp(-kRemainderRate x).
inline constexpr double kLevyConstant = 0.19947114020071634;  // c = 1 / (2 sqrt(2 pi))
inline constexpr double kGaussianRate = 12.065, kHalfGammaRate = 6.043;
inline constexpr double kRemainderBound = 0.29, kRemainderRate = 4.7;

/// The remainder's Levy density over its bound.
GIBBOUS_INLINE Vec remainder_ratio(Vec x) {
  const Vec inverse = 1 / x, root = sqrt(x);
  const Vec q = exp(x < 0.25 ? -0.5 * inverse : -kPi * kPi / 2 * x);
  const Vec q4 = (q * q) * (q * q), q8 = q4 * q4, q9 = q8 * q, q16 = q8 * q8;
  const Vec phi = x < 0.25 ? 1 - 2 * (q - q4 + q9 - q16) : root * (q + q9 + q9 * q16) * (1 / kLevyConstant);
  const Vec remainder = phi - exp(-kGaussianRate * x) - kGaussianRate * x * exp(-kHalfGammaRate * x);
  return kLevyConstant / kRemainderBound * inverse * inverse * root * remainder * exp(kRemainderRate * x);
}

}  // namespace gibbous::GIBBOUS_ISA
