#include <cmath>

#include "gibbous/core/random.hpp"

namespace gibbous {
namespace {

/// SplitMix64: advances `counter` and returns its hash.
std::uint64_t split_mix(std::uint64_t& counter) {
  std::uint64_t z = counter += 0x9e3779b97f4a7c15ULL;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
  return z ^ (z >> 31);
}

}  // namespace

Rng::Rng(std::uint64_t seed, std::uint64_t chain, std::uint64_t block) {
  std::uint64_t key = seed;
  key = split_mix(key) ^ chain;
  key = split_mix(key) ^ block;
  key = split_mix(key);
  for (auto& word : s_) word = split_mix(key);
}

double Rng::normal() {
  for (;;) {  // Marsaglia's polar method
    const double u = 2 * uniform() - 1, v = 2 * uniform() - 1, radius2 = u * u + v * v;
    if (radius2 < 1) return u * std::sqrt(-2 * std::log(radius2) / radius2);
  }
}

double Rng::gamma(double shape) {
  if (shape < 1) {
    const double boosted = gamma(shape + 1);
    return boosted * std::pow(uniform(), 1 / shape);
  }
  const double d = shape - 1. / 3, scale = 1 / std::sqrt(9 * d);
  for (;;) {  // Marsaglia and Tsang 2000
    const double x = normal(), root = 1 + scale * x, v = root * root * root;
    if (v <= 0) continue;
    const double u = uniform(), square = x * x;  // the first test is a bound that spares most logarithms
    if (u < 1 - 0.0331 * square * square || std::log(u) < square / 2 + d * (1 - v + std::log(v)))
      return d * v;
  }
}

bool Rng::accept(double log_ratio) { return log_ratio >= 0 || uniform() < std::exp(log_ratio); }

}  // namespace gibbous
