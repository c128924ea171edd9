#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "core/random/variate_kernels.hpp"
#include "gibbous/core/random.hpp"
#include "testing.hpp"

using namespace gibbous;
using std::numbers::pi;

namespace {

constexpr int kCount = 100'000;

/// Kolmogorov's statistic, which exceeds 2.3 once in 20,000 tries.
template <class Cdf>
double kolmogorov(std::vector<double> draws, Cdf cdf) {
  std::ranges::sort(draws);
  const double n = static_cast<double>(draws.size());
  double worst = 0;
  for (int k = 0; k < n; ++k) worst = std::max(worst, std::abs(cdf(draws[k]) - (k + 0.5) / n));
  return worst * std::sqrt(n);
}

double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }

/// The inverse Gaussian mixture of Polson, Scott and Windle (2013), integrated term by term.
double polya_gamma_cdf(double x, double b, double z) {
  double total = 0, coefficient = std::pow(1 + std::exp(-z), b);
  for (int n = 0; n < 60; coefficient *= -(n + b) / (n + 1), ++n) {
    const double level = (n + b / 2) / std::sqrt(x), drift = z * std::sqrt(x),
                 far = normal_cdf(-drift - level);
    total += coefficient * (std::exp(-n * z) * normal_cdf(drift - level) + std::exp((n + b) * z) * far);
  }
  return total;
}

/// The largest gap between the distribution functions of PG(b, z) and of the table's sum of gammas, by
/// Gil-Pelaez's inversion of the characteristic functions.
double table_distance(const GammaSumTable& table, int bin, double b, double z) {
  using Complex = std::complex<double>;
  const auto log_cosh = [](Complex x) { return x + std::log(1. + std::exp(-2. * x)); };  // plus a constant
  const double mean = b * std::tanh(z / 2) / (2 * z), sd = std::sqrt(b / (24 + 2 * z * z * z)),
               step = 0.2 / sd;
  std::vector<double> gaps(60);
  for (double t = step / 2; t < 200 * step; t += step) {
    Complex fitted(0, t * table.shift[bin]);
    for (int term = 0; term < table.kTerms; ++term) {
      fitted -= table.shape[term][bin] * std::log(Complex(1, -t / (table.rate[term][bin] + z * z / 2)));
    }
    const Complex exact = log_cosh(z / 2) - log_cosh(std::sqrt(Complex(z * z / 4, -t / 2)));
    const Complex difference = (std::exp(b * exact) - std::exp(b * fitted)) * step / (pi * t);
    for (int k = 0; k < 60; ++k)
      gaps[k] += (difference * std::polar(1., -t * (mean + (k - 25) * sd / 6))).imag();
  }
  return std::max(std::ranges::max(gaps), -std::ranges::min(gaps));
}

}  // namespace

TEST_CASE("scalar variates follow their laws") {
  Rng rng(1);
  const auto sample = [](auto draw) {
    std::vector<double> draws(kCount);
    std::ranges::generate(draws, draw);
    return draws;
  };
  REQUIRE(kolmogorov(sample([&] { return rng.uniform(); }), [](double x) { return x; }) < 2.3);
  REQUIRE(kolmogorov(sample([&] { return rng.normal(); }), normal_cdf) < 2.3);
  REQUIRE(kolmogorov(sample([&] { return rng.gamma(0.5); }),
                     [](double x) { return std::erf(std::sqrt(x)); }) < 2.3);
  REQUIRE(kolmogorov(sample([&] { return rng.gamma(2); }),
                     [](double x) { return 1 - (1 + x) * std::exp(-x); }) < 2.3);
  REQUIRE(kolmogorov(sample([&] { return 1.05 * rng.normal(); }), normal_cdf) > 2.3);
}

TEST_CASE("vector normals are independent at any length") {
  Rng source(2);
  VectorRng rng(source);
  std::vector<double> draws;
  for (int length : {0, 1, 3, 17, 511, 512, 513, kCount}) {
    std::vector<double> part(length, NAN);
    rng.normal(part);
    draws.insert(draws.end(), part.begin(), part.end());
  }
  REQUIRE(kolmogorov(draws, normal_cdf) < 2.3);
  for (int lag = 1; lag <= 16; ++lag) {
    double products = 0, squares = 0;
    for (int k = 0; k < kCount; ++k) {
      products += draws[k] * draws[k + lag];
      squares += (draws[k] * draws[k] - 1) * (draws[k + lag] * draws[k + lag] - 1) / 2;
    }
    REQUIRE_NEAR(products / std::sqrt(kCount), 0, 4.5);
    REQUIRE_NEAR(squares / std::sqrt(kCount), 0, 4.5);
  }
}

TEST_CASE("polya gamma draws follow the distribution function") {
  const double cells[][2] = {{1, 0}, {1, 3}, {2, 1}, {0.3, 0}, {3, 2}, {9.5, 5}, {10, 1}};
  std::vector<double> b, z;
  for (int k = 0; k < 7 * 20'001; ++k) b.push_back(cells[k % 7][0]), z.push_back(cells[k % 7][1]);
  std::vector<double> draws(b.size());
  Rng source(3);
  VectorRng(source).polya_gamma(b, z, draws);
  for (int cell = 0; cell < 7; ++cell) {
    std::vector<double> own;
    for (std::size_t k = cell; k < draws.size(); k += 7) own.push_back(draws[k]);
    REQUIRE(kolmogorov(own, [&](double x) { return polya_gamma_cdf(x, b[cell], z[cell]); }) < 2.3);
  }
}

TEST_CASE("polya gamma marks bad arguments and leaves the rest") {
  Rng source(4);
  VectorRng rng(source);
  const std::vector<double> b = {-1, NAN, HUGE_VAL, 1, 1, 0, 1, 1e300},
                            z = {0, 0, 0, NAN, HUGE_VAL, 1, 1e300, 0};
  std::vector<double> out(b.size());
  rng.polya_gamma(b, z, out);
  REQUIRE(std::all_of(out.begin(), out.begin() + 5, [](double x) { return std::isnan(x); }));
  REQUIRE((out[5] == 0 && out[6] == 0.5 / 1e300 && out[7] == 0.25 * 1e300));
  REQUIRE_THROWS_WITH(rng.polya_gamma(b, std::span(z).first(3), out), doctest::Contains("one length"));
}

TEST_CASE("the gamma table is within its stated distance") {
  const GammaSumTable& table = gamma_sum_table();
  for (int bin = 0; bin < table.kBins; ++bin) {
    for (const double edge : {1e-9, 0.25}) {
      const double z = pi * std::sqrt(std::ldexp(1 + 0.25 * (bin % 4) + edge, bin / 4) - 1);
      for (const double b : {table.kLeastShape, 100.}) {
        REQUIRE_NEAR(table_distance(table, bin, b, std::min(z, table.kLargestTilt)), 0, 1e-9);
      }
    }
  }
  REQUIRE(table_distance(table, 0, table.kLeastShape, 30) > 1e-9);  // the wrong bin
}
