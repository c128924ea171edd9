// PG(b, z) = sum_k s_k Gamma_k(b), with s_k = 1 / (2 pi^2 (k - 1/2)^2 + z^2 / 2). The four-point Gauss rule
// (sigma_i, W_i) of the measure with mass s_k^2 at s_k gives four gammas, of scale sigma_i and shape
// b W_i / sigma_i^2, that have its cumulants 2 to 9. A shift supplies the mean.
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/random/variate_kernels.hpp"

namespace gibbous {
namespace {

constexpr int kTerms = GammaSumTable::kTerms;
constexpr double kTwoPiSquared = 2 * std::numbers::pi * std::numbers::pi;

struct Atom {
  double at, mass;
};

/// The measure at h = z^2 / 2. One last atom has the mass and the mean of all the far ones.
std::vector<Atom> series_measure(double h) {
  constexpr double kept = 1000;
  std::vector<Atom> atoms;
  for (double k = 0.5; k < kept; ++k) {
    const double s = 1 / (kTwoPiSquared * k * k + h);
    atoms.push_back({s, s * s});
  }
  const double edge = 1 / (kTwoPiSquared * kept * kept + h);
  atoms.push_back({0.6 * edge, edge * edge * kept / 3});
  return atoms;
}

/// The monic orthogonal polynomials of a measure, by Stieltjes's procedure.
class OrthogonalPolynomials {
 public:
  struct Values {
    std::array<double, kTerms + 1> value{1}, slope{0};
  };

  explicit OrthogonalPolynomials(const std::vector<Atom>& atoms) {
    for (int degree = 0; degree < kTerms; ++degree) {
      for (const auto& [at, mass] : atoms) {
        const double value = evaluate(at, degree).value[degree];
        norm_[degree] += mass * value * value;
        centre_[degree] += mass * value * value * at;
      }
      centre_[degree] /= norm_[degree];
      if (degree > 0) ratio_[degree] = norm_[degree] / norm_[degree - 1];
    }
  }

  /// The Gauss rule. Newton's method, started above all roots and deflated, finds them in falling order.
  std::array<Atom, kTerms> gauss_rule(double above) const {
    std::array<Atom, kTerms> rule{};
    for (int i = 0; i < kTerms; ++i) {
      double x = above;
      for (int iteration = 0; iteration < 40; ++iteration) {
        const Values p = evaluate(x, kTerms);
        double found = 0;
        for (int j = 0; j < i; ++j) found += 1 / (x - rule[j].at);
        x -= p.value[kTerms] / (p.slope[kTerms] - p.value[kTerms] * found);
      }
      const Values p = evaluate(x, kTerms);
      double christoffel = 0;
      for (int j = 0; j < kTerms; ++j) christoffel += p.value[j] * p.value[j] / norm_[j];
      rule[i] = {x, 1 / christoffel};
    }
    return rule;
  }

 private:
  Values evaluate(double x, int degree) const {
    Values p;
    for (int j = 0; j < degree; ++j) {
      const int before = j > 0 ? j - 1 : 0;
      p.value[j + 1] = (x - centre_[j]) * p.value[j] - ratio_[j] * p.value[before];
      p.slope[j + 1] = (x - centre_[j]) * p.slope[j] - ratio_[j] * p.slope[before] + p.value[j];
    }
    return p;
  }

  std::array<double, kTerms> norm_{}, centre_{}, ratio_{};
};

GammaSumTable make_table() {
  GammaSumTable table;
  for (int bin = 0; bin < GammaSumTable::kBins; ++bin) {
    const double z = std::numbers::pi * std::sqrt(std::ldexp(1.125 + 0.25 * (bin % 4), bin / 4) - 1);
    const auto atoms = series_measure(z * z / 2);
    const auto rule = OrthogonalPolynomials(atoms).gauss_rule(2 * atoms[0].at);
    table.shift[bin] = std::tanh(z / 2) / (2 * z);
    for (int term = 0; term < kTerms; ++term) {
      const auto [scale, weight] = rule[term];
      table.shape[term][bin] = weight / (scale * scale);
      table.rate[term][bin] = 1 / scale - z * z / 2;
      table.shift[bin] -= weight / scale;
    }
  }
  return table;
}

}  // namespace

const GammaSumTable& gamma_sum_table() {
  static const GammaSumTable table = make_table();
  return table;
}

}  // namespace gibbous
