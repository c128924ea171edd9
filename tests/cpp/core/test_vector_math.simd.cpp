#include <cmath>
#include <numbers>

#include "core/random/polya_gamma_envelopes.hpp"
#include "testing.hpp"

namespace simd = gibbous::GIBBOUS_ISA;
using simd::splat;

namespace {

/// Calls visit(x) on a geometric grid.
template <class Visit>
void sweep(double from, double to, Visit visit) {
  constexpr int kSteps = 50'000;
  for (int k = 0; k <= kSteps; ++k) visit(std::exp(std::lerp(std::log(from), std::log(to), 1. * k / kSteps)));
}

void check_close(simd::Vec found, long double expected) {
  REQUIRE_NEAR(static_cast<double>(found[simd::kLanes - 1] / expected), 1, 1e-15);
}

/// The ratio of the PG(1, z) density to its inverse Gaussian envelope.
double euler_cube(double x) {
  long double product = 1;
  for (int n = 1; n < 45 * x + 1; ++n) product *= -std::expm1(-n / static_cast<long double>(x));
  return static_cast<double>(product * product * product);
}

/// The Levy density of PG(1, 0), from its series of gammas.
long double levy_density(long double x) {
  constexpr auto pi = std::numbers::pi_v<long double>;
  long double total = 0;
  for (long double k = 0.5; k * k * x < 4 || k < 2; ++k) total += std::exp(-2 * pi * pi * k * k * x);
  return total / x;
}

}  // namespace

TEST_CASE("elementary functions are good to a few ulps") {
  sweep(1e-12, 707, [](double x) {
    check_close(simd::exp(splat(x)), expl(x));
    check_close(simd::exp(splat(-x)), expl(-x));
  });
  sweep(1e-300, 1e300, [](double x) {
    if (x != 1) check_close(simd::log(splat(x)), logl(x));
    check_close(simd::log1p(splat(x)), log1pl(x));
  });
  sweep(1e-12, 0.999, [](double x) {
    check_close(simd::log(splat(1 - x)), logl(1 - x));
    check_close(simd::log(splat(1 + x)), logl(1 + x));
    check_close(simd::log1p(splat(-x)), log1pl(-x));
  });
  sweep(1e-16, std::numbers::pi / 4, [](double x) { check_close(simd::small_sin(splat(x)), sinl(x)); });
}

TEST_CASE("exp has the right limits") {
  REQUIRE(simd::exp(splat(0))[0] == 1);
  REQUIRE(simd::exp(splat(-HUGE_VAL))[0] == 0);
  REQUIRE(simd::exp(splat(HUGE_VAL))[0] == HUGE_VAL);
  REQUIRE(std::isnan(simd::exp(splat(NAN))[0]));
}

TEST_CASE("the unit shape sampler brackets its density") {
  double largest = 0;
  sweep(1e-3, 12, [&](double x) {
    const double exact = euler_cube(x);
    const auto [lower, upper] = simd::bracket_unit_ratio(splat(x), splat(std::exp(-1 / std::fmin(x, 2))));
    REQUIRE((lower[0] <= exact + 1e-14 && exact <= upper[0] + 1e-14));
    REQUIRE_NEAR(simd::unit_ratio(splat(x))[0], exact, 1e-13);
    largest = std::fmax(largest, exact * std::exp(x));
  });
  REQUIRE((largest <= simd::kDampedBound && largest > 0.99 * simd::kDampedBound));
}

TEST_CASE("the remainder lies between zero and its envelope") {
  double largest = 0;
  sweep(1e-4, 60, [&](double x) {
    const long double t = x, rate = simd::kGaussianRate;
    const long double drawn = simd::kLevyConstant * std::pow(t, -1.5L) *
                              (std::exp(-rate * t) + rate * t * std::exp(-simd::kHalfGammaRate * t));
    const auto exact = static_cast<double>((levy_density(t) - drawn) * std::exp(simd::kRemainderRate * t) /
                                           simd::kRemainderBound);
    REQUIRE(exact > 0);
    REQUIRE_NEAR(simd::remainder_ratio(splat(x))[0], exact, 1e-9);
    largest = std::fmax(largest, exact);
  });
  REQUIRE((largest < 1 && largest > 0.95));
}
