// A thin layer over the compiler's vector types, for *.simd.cpp files only. Arithmetic, comparisons,
// `mask ? a : b` and `v[lane]` are the compiler's own; a cast between the types keeps the bits.
#pragma once

#include <cstdint>

#if defined(__SSE2__)
#include <immintrin.h>
#endif

namespace gibbous::GIBBOUS_ISA {

#if defined(GIBBOUS_LANES)  // lets any processor test the logic of a wider copy
inline constexpr int kLanes = GIBBOUS_LANES;
#elif defined(__AVX512F__)
#define GIBBOUS_INTRINSIC(name) _mm512_##name
inline constexpr int kLanes = 8;
#elif defined(__AVX2__)
#define GIBBOUS_INTRINSIC(name) _mm256_##name
inline constexpr int kLanes = 4;
#elif defined(__SSE2__)
#define GIBBOUS_INTRINSIC(name) _mm_##name
inline constexpr int kLanes = 2;
#else
inline constexpr int kLanes = 2;
#endif

using Vec = double __attribute__((vector_size(8 * kLanes)));
using Bits = std::uint64_t __attribute__((vector_size(8 * kLanes)));
using Mask = decltype(Vec{} < Vec{});  // -1 where true, 0 where false

#define GIBBOUS_INLINE inline __attribute__((always_inline))

GIBBOUS_INLINE Vec splat(double x) { return x - Vec{}; }

GIBBOUS_INLINE Vec load(const double* from) {
  Vec v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

GIBBOUS_INLINE void store(double* to, Vec v) { __builtin_memcpy(to, &v, sizeof v); }

/// These two touch at most `count` values, which is positive. Lanes beyond those load as zero.
GIBBOUS_INLINE Vec load_up_to(const double* from, int count) {
  if (count >= kLanes) return load(from);
#if defined(GIBBOUS_INTRINSIC) && defined(__AVX512F__)
  return _mm512_maskz_loadu_pd((1U << count) - 1, from);
#else
  Vec v{};
  for (int lane = 0; lane + 1 < kLanes; ++lane) v[lane] = lane < count ? from[lane] : 0;
  return v;
#endif
}

GIBBOUS_INLINE void store_up_to(double* to, Vec v, int count) {
  if (count >= kLanes) return store(to, v);
#if defined(GIBBOUS_INTRINSIC) && defined(__AVX512F__)
  _mm512_mask_storeu_pd(to, (1U << count) - 1, v);
#else
  for (int lane = 0; lane + 1 < kLanes; ++lane) {
    if (lane < count) to[lane] = v[lane];
  }
#endif
}

GIBBOUS_INLINE Vec gather(const double* table, const int* index) {
  Vec v{};
  for (int lane = 0; lane < kLanes; ++lane) v[lane] = table[index[lane]];
  return v;
}

/// Starts to fetch what lies `count` items on from `at`, which may be beyond its array. Processors do not
/// foresee many streams at once, nor the step from one page to the next.
template <class Item>
GIBBOUS_INLINE void prefetch(const Item* at, std::int64_t count) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + sizeof(Item) * count), 0, 2);
}

/// 0, 1, 2, ... across the lanes.
GIBBOUS_INLINE Vec lane_numbers() {
  Vec v{};
  for (int lane = 0; lane < kLanes; ++lane) v[lane] = lane;
  return v;
}

/// Like the instructions, these give `b` when either argument is NaN.
GIBBOUS_INLINE Vec min(Vec a, Vec b) { return a < b ? a : b; }
GIBBOUS_INLINE Vec max(Vec a, Vec b) { return a > b ? a : b; }

GIBBOUS_INLINE Vec abs(Vec x) { return (Vec)((Bits)x & 0x7fffffffffffffffULL); }

GIBBOUS_INLINE Vec sqrt(Vec x) {
#if defined(GIBBOUS_INTRINSIC) && defined(__AVX512F__)
  return _mm512_maskz_sqrt_pd(0xff, x);  // GCC 12 warns of an uninitialised value in the unmasked form
#elif defined(GIBBOUS_INTRINSIC)
  return GIBBOUS_INTRINSIC(sqrt_pd)(x);
#else
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = __builtin_sqrt(x[lane]);
  return x;
#endif
}

/// Bit k is set where lane k is true.
GIBBOUS_INLINE unsigned true_lanes(Mask mask) {
#if defined(GIBBOUS_INTRINSIC) && defined(__AVX512F__)
  return _mm512_movepi64_mask((__m512i)mask);
#elif defined(GIBBOUS_INTRINSIC)
  return GIBBOUS_INTRINSIC(movemask_pd)((Vec)mask);
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= (mask[lane] & 1U) << lane;
  return bits;
#endif
}

/// Every other lane from kFirst on: those of `a`, and then those of `b`.
template <int kFirst, int... kLane>
GIBBOUS_INLINE Vec alternate_lanes(Vec a, Vec b) {
  if constexpr (sizeof...(kLane) < kLanes) {
    return alternate_lanes<kFirst, kLane..., kFirst + 2 * sizeof...(kLane)>(a, b);
  } else {
    return __builtin_shufflevector(a, b, kLane...);
  }
}

/// The sums of neighbouring lanes: those of `a`, and then those of `b`.
GIBBOUS_INLINE Vec add_pairs(Vec a, Vec b) { return alternate_lanes<0>(a, b) + alternate_lanes<1>(a, b); }

GIBBOUS_INLINE double sum(Vec v) {
  for (int n = kLanes; n > 1; n /= 2) v = add_pairs(v, v);
  return v[0];
}

/// Lane k is the sum of v[k]. It overwrites `v`.
GIBBOUS_INLINE Vec sums(Vec (&v)[kLanes]) {
  for (int n = kLanes / 2; n > 0; n /= 2) {
    for (int k = 0; k < n; ++k) v[k] = add_pairs(v[2 * k], v[2 * k + 1]);
  }
  return v[0];
}

}  // namespace gibbous::GIBBOUS_ISA
