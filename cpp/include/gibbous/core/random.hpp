#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace gibbous {

/// A stream of scalar variates (xoshiro256++; Blackman and Vigna 2021). Different keys give independent
/// streams, so work can be split among threads without changing a draw.
class Rng {
 public:
  explicit Rng(std::uint64_t seed, std::uint64_t chain = 0, std::uint64_t block = 0);

  std::uint64_t bits() {
    const std::uint64_t result = std::rotl(s_[0] + s_[3], 23) + s_[0], carried = s_[1] << 17;
    s_[2] ^= s_[0];
    s_[3] ^= s_[1];
    s_[1] ^= s_[2];
    s_[0] ^= s_[3];
    s_[2] ^= carried;
    s_[3] = std::rotl(s_[3], 45);
    return result;
  }

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  /// Uniform on 0, ..., count - 1.
  int below(int count) { return static_cast<int>(uniform() * count); }
  double normal();
  /// Rate 1; `shape` must be positive.
  double gamma(double shape);
  /// The Metropolis test. A NaN ratio rejects.
  bool accept(double log_ratio);

 private:
  std::uint64_t s_[4];
};

/// A stream that fills arrays, with one generator per vector lane.
class VectorRng {
 public:
  /// Takes its seeds from `source`.
  explicit VectorRng(Rng& source);

  void normal(std::span<double> out);
  /// out[i] ~ PG(b[i], z[i]), exact or within Kolmogorov distance 1e-9, for finite b >= 0 and finite z.
  /// Other arguments give NaN. `out` must not overlap `b` or `z`.
  void polya_gamma(std::span<const double> b, std::span<const double> z, std::span<double> out);

 private:
  alignas(64) std::uint64_t lanes_[4][8];
};

}  // namespace gibbous
