#include "likelihoods/distributions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "core/log_gamma.hpp"
#include "gibbous/likelihoods/batch.hpp"

namespace gibbous {
namespace {

constexpr double kTolerance = 1e-15;
constexpr int kMostTerms = 100'000'000;  // the expansions need a few times the root of their largest argument
constexpr double kFewEvents = 24;        // below this mean, counting up from zero is quickest
constexpr double kMostSummed = 48;       // probabilities, beyond which an expansion is quicker

struct Fraction {
  double numerator, denominator;
};

/// 1 / (first + a_1 / (b_1 + a_2 / (b_2 + ...))), where term(k) is a_k / b_k (Lentz 1976).
template <class Term>
double continued_fraction(double first, Term term) {
  const auto nonzero = [](double x) { return std::abs(x) < 1e-300 ? 1e-300 : x; };
  double value = nonzero(first), c = value, d = 0;
  for (int k = 1; k < kMostTerms; ++k) {
    const auto [a, b] = term(k);
    d = 1 / nonzero(b + a * d);
    c = nonzero(b + a / c);
    value *= c * d;
    if (!(std::abs(c * d - 1) > kTolerance)) break;
  }
  return 1 / value;
}

Tails from_lower(double at_most) { return {at_most, 1 - at_most}; }

/// The sum of the first `count` probabilities, if that is a few whole terms and leaves the other tail
/// accurate too. ratio(k) is P(k + 1) / P(k). It takes a fraction of the time of an expansion.
template <class LogFirst, class Ratio>
std::optional<double> short_sum(double count, LogFirst log_first, Ratio ratio) {
  if (!(count <= kMostSummed) || count != std::floor(count)) return std::nullopt;
  double mass = std::exp(log_first()), total = mass;
  if (!(mass > 1e-290)) return std::nullopt;
  for (double k = 0; k + 1 < count; ++k) total += mass *= ratio(k);
  return total < 0.999 ? std::optional(total) : std::nullopt;
}

/// Inverts the distribution function. ratio(k) is P(k + 1) / P(k).
template <class Ratio>
double count_up(double at_zero, Rng& rng, Ratio ratio) {
  double count = 0, mass = at_zero;
  for (double u = rng.uniform() - mass; u > 0; u -= mass) {
    if (!((mass *= ratio(count)) > 0)) break;
    ++count;
  }
  return count;
}

}  // namespace

Tails normal_tails(double z) {
  return {std::erfc(-z / std::numbers::sqrt2) / 2, std::erfc(z / std::numbers::sqrt2) / 2};
}

Tails gamma_tails(double shape, double x) {
  const auto poisson = short_sum(shape, [=] { return -x; }, [=](double k) { return x / (k + 1); });
  if (poisson) return from_lower(*poisson).mirrored();
  const LogTails logs = log_gamma_tails(shape, x);
  return {std::exp(logs.at_most), std::exp(logs.above)};
}

LogTails log_gamma_tails(double shape, double x) {
  if (x <= 0) return {-HUGE_VAL, 0, -HUGE_VAL};
  if (std::isinf(x)) return {0, -HUGE_VAL, -HUGE_VAL};
  const double edge = shape * std::log(x) - x - log_gamma(shape);
  const auto log_rest = [](double log_p) { return std::log(-std::expm1(std::min(log_p, 0.))); };
  if (x < shape + 1) {
    double term = 1 / shape, total = term;
    for (int k = 1; term > kTolerance * total; ++k) total += term *= x / (shape + k);
    const double at_most = edge + std::log(total);
    return {at_most, log_rest(at_most), edge};
  }
  const auto term = [=](double k) { return Fraction{k * (shape - k), x + 2 * k + 1 - shape}; };
  const double above = edge + std::log(continued_fraction(x + 1 - shape, term));
  return {log_rest(above), above, edge};
}

Tails beta_tails(double a, double b, double x, double rest) {
  if (x <= 0 || rest <= 0) return from_lower(x > 0);
  const auto log_of = [](double p, double q) { return p < 0.5 ? std::log(p) : std::log1p(-q); };
  const auto negative_binomial =
      short_sum(b, [=] { return a * log_of(x, rest); }, [=](double k) { return rest * (a + k) / (k + 1); });
  if (negative_binomial) return from_lower(*negative_binomial);
  if (x * (b + 1) > rest * (a + 1)) return beta_tails(b, a, rest, x).mirrored();
  const double front = std::exp(a * log_of(x, rest) + b * log_of(rest, x) + log_gamma(a + b) -
                                log_gamma(a + 1) - log_gamma(b));
  const auto term = [=](int k) {
    const double m = k / 2, top = k % 2 == 1 ? -(a + m) * (a + b + m) : m * (b - m);
    return Fraction{top * x / ((a + k - 1) * (a + k)), 1};
  };
  return from_lower(front * continued_fraction(1, term));
}

// Large counts are split at an order statistic of the events' times (Ahrens and Dieter 1974).
double draw_poisson(double mean, Rng& rng) {
  if (!(mean <= 1e15)) return mean;
  if (mean < kFewEvents) return count_up(std::exp(-mean), rng, [=](double k) { return mean / (k + 1); });
  const double n = std::floor(mean - 2 * std::sqrt(mean)), time = rng.gamma(n);
  return time < mean ? n + draw_poisson(mean - time, rng) : draw_binomial(n - 1, mean / time, rng);
}

double draw_binomial(double trials, double p, Rng& rng) {
  if (trials == 1) return rng.uniform() < p;
  if (p > 0.5) return trials - draw_binomial(trials, 1 - p, rng);
  if (!(trials * p >= kFewEvents)) {
    return count_up(std::exp(trials * std::log1p(-p)), rng,
                    [=](double k) { return (trials - k) * p / ((k + 1) * (1 - p)); });
  }
  const double rank = std::floor(trials * p), split = draw_beta(rank, trials + 1 - rank, rng);
  return split < p ? rank + draw_binomial(trials - rank, (p - split) / (1 - split), rng)
                   : draw_binomial(rank - 1, p / split, rng);
}

double draw_beta(double a, double b, Rng& rng) {
  // On the log scale, since a gamma variate of a small shape underflows.
  const auto log_variate = [&](double shape) {
    const double boosted = std::log(rng.gamma(shape + 1));
    return boosted + std::log(rng.uniform()) / std::fmax(shape, 1e-300);
  };
  const double first = log_variate(a);
  return 1 / (1 + std::exp(log_variate(b) - first));
}

void draw_logistic_weights(int n, const double* y, const double* shape, const double* eta, double shift,
                           VectorRng& rng, double* weight, double* linear) {
  const auto size = static_cast<std::size_t>(n);
  for (int i = 0; i < n; ++i) linear[i] = eta[i] - shift;
  rng.polya_gamma({shape, size}, {linear, size}, {weight, size});
  for (int i = 0; i < n; ++i) linear[i] = y[i] - shape[i] / 2 + weight[i] * shift;
}

}  // namespace gibbous
