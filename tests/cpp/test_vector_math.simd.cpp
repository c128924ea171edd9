#include <cmath>

#include "check.hpp"
#include "core/random/polya_gamma_envelopes.hpp"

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
  CHECK_NEAR(static_cast<double>(found[simd::kLanes - 1] / expected), 1, 1e-15);
}

/// The ratio of the PG(1, z) density to its inverse Gaussian envelope.
double euler_cube(double x) {
  long double product = 1;
  for (int n = 1; n < 45 * x + 1; ++n) product *= -std::expm1(-n / static_cast<long double>(x));
  return static_cast<double>(product * product * product);
}

/// The Levy density of PG(1, 0), from its series of gammas.
long double levy_density(long double x) {
  long double total = 0;
  for (long double k = 0.5; k * k * x < 4 || k < 2; ++k) total += std::exp(-2 * M_PIl * M_PIl * k * k * x);
  return total / x;
}

}  // namespace

TEST(elementary_functions_are_good_to_a_few_ulps) {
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
  sweep(1e-16, M_PI / 4, [](double x) { check_close(simd::small_sin(splat(x)), sinl(x)); });
}

TEST(exp_has_the_right_limits) {
  CHECK(simd::exp(splat(0))[0] == 1);
  CHECK(simd::exp(splat(-HUGE_VAL))[0] == 0);
  CHECK(simd::exp(splat(HUGE_VAL))[0] == HUGE_VAL);
  CHECK(std::isnan(simd::exp(splat(NAN))[0]));
}

TEST(the_unit_shape_sampler_brackets_its_density) {
  double largest = 0;
  sweep(1e-3, 12, [&](double x) {
    const double exact = euler_cube(x);
    const auto [lower, upper] = simd::bracket_unit_ratio(splat(x), splat(std::exp(-1 / std::fmin(x, 2))));
    CHECK(lower[0] <= exact + 1e-14 && exact <= upper[0] + 1e-14);
    CHECK_NEAR(simd::unit_ratio(splat(x))[0], exact, 1e-13);
    largest = std::fmax(largest, exact * std::exp(x));
  });
  CHECK(largest <= simd::kDampedBound && largest > 0.99 * simd::kDampedBound);
}

TEST(the_remainder_lies_between_zero_and_its_envelope) {
  double largest = 0;
  sweep(1e-4, 60, [&](double x) {
    const long double t = x, rate = simd::kGaussianRate;
    const long double drawn = simd::kLevyConstant * std::pow(t, -1.5L) *
                              (std::exp(-rate * t) + rate * t * std::exp(-simd::kHalfGammaRate * t));
    const auto exact = static_cast<double>((levy_density(t) - drawn) * std::exp(simd::kRemainderRate * t) /
                                           simd::kRemainderBound);
    CHECK(exact > 0);
    CHECK_NEAR(simd::remainder_ratio(splat(x))[0], exact, 1e-9);
    largest = std::fmax(largest, exact);
  });
  CHECK(largest < 1 && largest > 0.95);
}
