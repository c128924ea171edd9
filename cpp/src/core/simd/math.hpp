// Elementary functions on vectors, good to a few units in the last place.
#pragma once

#include "core/simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {

inline constexpr double kLog2High = 0x1.62e42fee00000p-1;
inline constexpr double kLog2Low = 0x1.a39ef35793c76p-33;

/// 0 below -708, infinity above 709, and NaN for NaN.
GIBBOUS_INLINE Vec exp(Vec x) {
  // x = n log 2 + r. Adding 1.5 * 2^52 rounds n into the low bits.
  const Vec shifted = x * 0x1.71547652b82fep0 + (0x1.8p52 + 1023);
  const Vec n = shifted - (0x1.8p52 + 1023);
  const Vec r = x - n * kLog2High - n * kLog2Low;
  const Vec r2 = r * r, r4 = r2 * r2;
  const Vec low = (1. / 2 + r * (1. / 6)) + r2 * (1. / 24 + r * (1. / 120));
  const Vec middle = (1. / 720 + r * (1. / 5040)) + r2 * (1. / 40320 + r * (1. / 362880));
  const Vec high = (1. / 3628800 + r * (1. / 39916800)) + r2 * (1. / 479001600);
  const Vec series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
  const Vec value = series * (Vec)((Bits)shifted << 52);
  return x < -708 ? Vec{} : x > 709 ? splat(__builtin_inf()) : value;
}

/// For positive, finite, normal x. Zero gives about -709.
GIBBOUS_INLINE Vec log(Vec x) {
  // x = 2^n m with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh(s) with s = (m - 1) / (m + 1).
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcdULL;
  const Bits moved = (Bits)x + (0x3ff0000000000000ULL - root_half);
  const Vec n = (Vec)((moved >> 52) | 0x4330000000000000ULL) - (0x1p52 + 1023);
  const Vec m = (Vec)((moved & 0x000fffffffffffffULL) + root_half);
  const Vec s = (m - 1) / (m + 1), t = s * s, t2 = t * t, t4 = t2 * t2;
  const Vec low = (2. / 3 + t * (2. / 5)) + t2 * (2. / 7 + t * (2. / 9));
  const Vec high = (2. / 11 + t * (2. / 13)) + t2 * (2. / 15 + t * (2. / 17));
  return n * 0x1.62e42fefa39efp-1 + s * (2 + t * (low + t4 * (high + t4 * (2. / 19))));
}

/// log(1 + x) for finite x > -1, accurate near 0.
GIBBOUS_INLINE Vec log1p(Vec x) {
  const Vec u = 1 + x;
  return log(u) + (x - (u - 1)) * (1 / u);
}

}  // namespace gibbous::GIBBOUS_ISA
