// Standard variates on vectors. Functions on arrays work in whole vectors, so arrays are Blocks, and their
// inputs must hold valid arguments through the last vector.
#pragma once

#include "core/random/variate_kernels.hpp"
#include "core/simd/index_list.hpp"
#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {

inline constexpr int kBlock = 512;
inline constexpr double kPi = 3.141592653589793;

template <class Value>
struct alignas(64) Block {
  Value values[kBlock + 2 * kMaxLanes];
  GIBBOUS_INLINE operator Value*() { return values; }
};

/// Holds the generators in registers for as long as it lives.
class LaneRng {
 public:
  GIBBOUS_INLINE explicit LaneRng(LaneState& state) : state_(state) {
    for (int word = 0; word < 4; ++word) __builtin_memcpy(&s_[word], state[word], sizeof(Bits));
  }
  GIBBOUS_INLINE ~LaneRng() {
    for (int word = 0; word < 4; ++word) __builtin_memcpy(state_[word], &s_[word], sizeof(Bits));
  }

  GIBBOUS_INLINE Bits bits() {
    const Bits result = rotate(s_[0] + s_[3], 23) + s_[0], carried = s_[1] << 17;
    s_[2] ^= s_[0];
    s_[3] ^= s_[1];
    s_[1] ^= s_[2];
    s_[0] ^= s_[3];
    s_[2] ^= carried;
    s_[3] = rotate(s_[3], 45);
    return result;
  }

  /// Strictly between 0 and 1, from the top 52 bits.
  static GIBBOUS_INLINE Vec to_uniform(Bits bits) {
    return (Vec)((bits >> 12) | 0x3ff0000000000000ULL) - (1 - 0x1p-53);
  }
  GIBBOUS_INLINE Vec uniform() { return to_uniform(bits()); }

 private:
  static GIBBOUS_INLINE Bits rotate(Bits x, int by) { return (x << by) | (x >> (64 - by)); }

  LaneState& state_;
  Bits s_[4];
};

/// sin(x) for |x| <= pi / 4.
GIBBOUS_INLINE Vec small_sin(Vec x) {
  const Vec t = x * x, t2 = t * t;
  const Vec low = (-1. / 6 + t * (1. / 120)) + t2 * (-1. / 5040 + t * (1. / 362880));
  const Vec high = (-1. / 39916800 + t * (1. / 6227020800)) + t2 * (-1. / 1307674368000);
  return x + x * t * (low + t2 * t2 * high);
}

/// Standard normals, or their squares, by the Box-Muller transform. It fills whole pairs of vectors.
template <bool kSquared>
void draw_normals(LaneState& state, double* out, int n) {
  {
    LaneRng rng(state);
    for (int i = 0; i < n; i += 2 * kLanes) {
      store(out + i, rng.uniform());
      store(out + i + kLanes, (Vec)rng.bits());
    }
  }
  for (int i = 0; i < n; i += 2 * kLanes) store(out + i, -2 * log(load(out + i)));
  for (int i = 0; i < n; i += 2 * kLanes) {
    // The top bits give an angle within pi / 4 of an axis, and the lowest two choose the axis.
    const Bits bits = (Bits)load(out + i + kLanes);
    const Vec radius2 = load(out + i), sine = small_sin((LaneRng::to_uniform(bits) - 0.5) * (kPi / 2));
    Vec across = radius2 * sine * sine, along = radius2 - across;
    if constexpr (!kSquared) {
      across = sqrt(radius2) * sine;
      along = (Vec)((Bits)sqrt(along) | ((bits >> 1) << 63));
    }
    const Bits exchange = ((Bits)across ^ (Bits)along) & -(bits & 1);
    store(out + i, (Vec)((Bits)across ^ exchange));
    store(out + i + kLanes, (Vec)((Bits)along ^ exchange));
  }
}

/// Runs attempt(argument, out, n, rejected), which lists the positions that it rejects and returns their
/// number, and runs it again on those until none is left.
template <class Attempt>
void draw_by_rejection(Attempt attempt, const double* argument, double* out, int n) {
  Block<int> pending, rejected;
  Block<double> packed, drawn;
  for (int left = attempt(argument, out, n, pending); left > 0;) {
    pad(pending, left);
    gather_all(argument, pending, left, packed);
    const int still = attempt(packed, drawn, left, rejected);
    for (int k = 0; k < left; ++k) out[pending[k]] = drawn[k];
    for (int k = 0; k < still; ++k) pending[k] = pending[rejected[k]];
    left = still;
  }
}

/// Gamma variates of rate 1 (Marsaglia and Tsang 2000). Each shape is 0, 1/2 or at least 1.
inline void draw_gammas(LaneState& state, const double* shapes, double* result, int count) {
  const auto attempt = [&state](const double* shape, double* out, int n, int* rejected) {
    Block<double> normal, uniform;
    Block<int> doubtful;
    draw_normals<false>(state, normal, n);
    int n_doubtful = 0, n_rejected = 0;
    LaneRng rng(state);
    for (int i = 0; i < n; i += kLanes) {
      const Vec alpha = load(shape + i), d = max(alpha, splat(1)) - 1. / 3;
      const Vec x = load(normal + i), x2 = x * x, u = rng.uniform(), root = 1 + x / sqrt(9 * d);
      store(uniform + i, u);
      store(out + i, alpha < 1 ? alpha * x2 : d * root * (root * root));
      const Mask past_squeeze = 108 * d * u * min(root, splat(1)) <= x2 * x2;
      n_doubtful = append_true(doubtful, n_doubtful, past_squeeze & (alpha >= 1), i);
    }
    n_doubtful = trim(doubtful, n_doubtful, n);
    if (n_doubtful == 0) return 0;
    pad(doubtful, n_doubtful);
    for (int k = 0; k < n_doubtful; k += kLanes) {
      const Vec d = gather(shape, doubtful + k) - 1. / 3, x = gather(normal, doubtful + k);
      const Vec v = gather(out, doubtful + k) / d;
      const Vec ratio = exp(0.5 * x * x + d * (1 - v + log(max(v, splat(1e-300)))));
      const Mask reject = (v <= 0) | (1 - gather(uniform, doubtful + k) >= ratio);
      n_rejected = append_true(rejected, n_rejected, reject, k);
    }
    n_rejected = trim(rejected, n_rejected, n_doubtful);
    for (int k = 0; k < n_rejected; ++k) rejected[k] = doubtful[rejected[k]];
    return n_rejected;
  };
  draw_by_rejection(attempt, shapes, result, count);
}

inline constexpr int kLargestPoisson = 80;

struct Reciprocals {
  double of[kLargestPoisson + 1] = {};
};
inline constexpr Reciprocals kReciprocals = [] {
  Reciprocals table;
  for (int k = 1; k <= kLargestPoisson; ++k) table.of[k] = 1. / k;
  return table;
}();

/// Poisson variates by inversion, `kStride` counts between looks at the lanes. Means must be under 18, where
/// the mass beyond kLargestPoisson is below 1e-26.
template <int kStride>
void draw_poissons(LaneState& state, const double* mean, double* out, int n) {
  static_assert(kLargestPoisson % kStride == 0);
  {
    LaneRng rng(state);
    for (int i = 0; i < n; i += kLanes) store(out + i, rng.uniform() * exp(load(mean + i)));
  }
  for (int i = 0; i < n; i += kLanes) {
    const Vec lambda = load(mean + i);
    Vec term = splat(1), left = load(out + i) - 1;
    Bits count{};
    int k = 0;
    do {
      for (int step = 0; step < kStride; ++step) {
        count -= (Bits)(left > 0);
        term *= lambda * kReciprocals.of[++k];
        left -= term;
      }
    } while (k < kLargestPoisson && true_lanes(left > 0) != 0);
    store(out + i, (Vec)(count | 0x4330000000000000ULL) - 0x1p52);
  }
}

}  // namespace gibbous::GIBBOUS_ISA
