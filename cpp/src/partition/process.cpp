#include "gibbous/partition/process.hpp"

#include <algorithm>
#include <cmath>

#include "core/log_gamma.hpp"
#include "partition/positive.hpp"

namespace gibbous {

class Process::Law {
 public:
  virtual ~Law() = default;
  /// For at least one cluster.
  virtual double log_opening_weight(int n_items, int n_clusters, double latent) const = 0;
  virtual std::string_view latent_name() const { return {}; }
  /// The latent variable's log density given the partition, up to a constant, and its rough spread.
  virtual double latent_log_density(double /*latent*/, int /*n_items*/, int /*n_clusters*/) const {
    return 0;
  }
  virtual double latent_spread(int /*n_clusters*/) const { return 2; }
};

namespace {

/// Of the settings that go into lgamma, there to be multiplied by counts of clusters.
constexpr double kLargestSetting = 1e6;

/// log(e^a + e^b); one of them may be -infinity.
double log_add(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

double checked_discount(double sigma) {
  require(sigma >= 0 && sigma < 1, "sigma must be at least 0 and below 1, not ", sigma);
  return sigma;
}

class FixedConcentration final : public Process::Law {
 public:
  FixedConcentration(double a, double sigma) : a_(a), sigma_(checked_discount(sigma)) {
    require(a > -sigma && a <= kLargestValue, "a must be finite and greater than -sigma, not ", a);
  }
  double log_opening_weight(int, int n_clusters, double) const override {
    return std::log(a_ + sigma_ * n_clusters);
  }

 private:
  double a_, sigma_;
};

/// Given K clusters of n items, a has likelihood (a + sigma) ... (a + (K - 1) sigma) / ((a + 1) ... (a + n -
/// 1)).
class LearnedConcentration final : public Process::Law {
 public:
  LearnedConcentration(const ConcentrationPrior& prior, double sigma)
      : prior_(prior), sigma_(checked_discount(sigma)) {}
  double log_opening_weight(int, int n_clusters, double log_a) const override {
    return log_add(log_a, std::log(sigma_ * n_clusters));
  }
  std::string_view latent_name() const override { return "log_a"; }
  double latent_log_density(double log_a, int n_items, int n_clusters) const override {
    const double a = std::exp(log_a);
    double total = prior_.shape * log_a - prior_.rate * a + log_gamma(a + 1) - log_gamma(a + n_items);
    if (sigma_ == 0) return total + (n_clusters - 1) * log_a;
    for (int k = 1; k < n_clusters; ++k) total += std::log(a + sigma_ * k);
    return total;
  }
  double latent_spread(int n_clusters) const override {
    return 2 + 1 / (prior_.shape + (sigma_ == 0 ? n_clusters - 1 : 0));
  }

 private:
  ConcentrationPrior prior_;
  double sigma_;
};

/// K clusters and log U have joint weight (U / (U + tau))^n (U + tau)^(sigma K) a^K exp(-a psi), where
/// psi = ((U + tau)^sigma - tau^sigma) / sigma. A subclass supplies the factors that hold a.
class GeneralisedGamma : public Process::Law {
 public:
  GeneralisedGamma(double typical_a, double sigma, double tau)
      : a_(typical_a), sigma_(sigma), log_tau_(std::log(tau)) {
    require(sigma > 0 && sigma < 1, "sigma must be between 0 and 1, not ", sigma);
    require(tau >= 0 && tau <= kLargestValue, "tau must be finite and not negative, but is ", tau);
  }
  double log_opening_weight(int, int n_clusters, double log_u) const override {
    return log_concentration(n_clusters, log_psi(log_u)) + sigma_ * log_add(log_tau_, log_u);
  }
  std::string_view latent_name() const override { return "log_u"; }
  double latent_log_density(double log_u, int n_items, int n_clusters) const override {
    return sigma_ * n_clusters * log_add(log_tau_, log_u) - n_items * log_add(0, log_tau_ - log_u) +
           log_decay(n_clusters, log_psi(log_u));
  }
  double latent_spread(int n_clusters) const override {
    return 2 + std::min(1 / (sigma_ * std::sqrt(n_clusters)), 1 / a_ + 8);
  }

 private:
  virtual double log_concentration(int /*n_clusters*/, double /*log_psi*/) const { return std::log(a_); }
  virtual double log_decay(int /*n_clusters*/, double log_psi) const { return -a_ * std::exp(log_psi); }

  double log_psi(double log_u) const {
    const double log_growth = sigma_ * log_add(0, log_u - log_tau_);  // of ((U + tau) / tau)^sigma
    return sigma_ * log_add(log_tau_, log_u) + std::log(-std::expm1(-log_growth) / sigma_);
  }

  double a_, sigma_, log_tau_;
};

/// Over a's prior, a^K exp(-a psi) averages to a multiple of Gamma(shape + K) / (rate + psi)^(shape + K).
class MixedGeneralisedGamma final : public GeneralisedGamma {
 public:
  MixedGeneralisedGamma(const ConcentrationPrior& prior, double sigma, double tau)
      : GeneralisedGamma(prior.shape / prior.rate, sigma, tau), prior_(prior) {}

 private:
  double log_concentration(int n_clusters, double log_psi) const override {
    return std::log(prior_.shape + n_clusters) - log_add(std::log(prior_.rate), log_psi);
  }
  double log_decay(int n_clusters, double log_psi) const override {
    return -(prior_.shape + n_clusters) * log_add(std::log(prior_.rate), log_psi);
  }

  ConcentrationPrior prior_;
};

/// The opening weight is gamma V(K + 1) / V(K). V(K) sums, over the number of components c from K up,
/// P(c) c! / (c - K)! Gamma(gamma c) / Gamma(gamma c + n).
class FiniteMixtures final : public Process::Law {
 public:
  FiniteMixtures(double components, double gamma, double spread)
      : mean_(components), gamma_(checked_positive(gamma, "gamma", kLargestSetting)), spread_(spread) {
    require(components > 1 && components <= 1e4, "components must be above 1 and at most 10000, not ",
            components);
    require(spread >= 0 && spread <= 1, "spread must be between 0 and 1, not ", spread);
  }
  double log_opening_weight(int n_items, int n_clusters, double) const override {
    return std::log(gamma_) + log_v(n_items, n_clusters + 1) - log_v(n_items, n_clusters);
  }

 private:
  double log_v(int n_items, int n_clusters) const {
    constexpr double kNegligible = 45;  // a term this far below the total, on the log scale
    const double m = mean_ - 1;
    double total = -INFINITY, log_prior = 0;
    for (double c = 1;; ++c) {
      if (c > 1) log_prior += std::log(m * (1 + spread_ * (c - 2)) / ((c - 1) * (1 + spread_ * m)));
      if (c < n_clusters) continue;
      const double term = log_prior + log_gamma(c + 1) - log_gamma(c + 1 - n_clusters) +
                          log_gamma(gamma_ * c) - log_gamma(gamma_ * c + n_items);
      // Past the prior mean the terms have at most one peak, and then fall geometrically.
      if (c > mean_ && term < total - kNegligible) return total;
      total = log_add(total, term);
    }
  }

  double mean_, gamma_, spread_;
};

}  // namespace

ConcentrationPrior::ConcentrationPrior(double shape_, double rate_) : shape(shape_), rate(rate_) {
  checked_positive(shape, "the shape of a's prior", kLargestSetting);
  require(rate >= 1 / kLargestSetting && rate <= kLargestValue && shape / rate <= kLargestSetting,
          "the prior of a must have a rate of at least 1e-6 and a mean of at most 1e6, but its shape is ",
          shape, " and its rate ", rate);
}

DirichletProcess::DirichletProcess(double a) : Process(PitmanYor(checked_positive(a, "a"), 0)) {}
DirichletProcess::DirichletProcess(const ConcentrationPrior& a) : Process(PitmanYor(a, 0)) {}

PitmanYor::PitmanYor(double a, double sigma)
    : Process(sigma, std::make_shared<FixedConcentration>(a, sigma)) {}
PitmanYor::PitmanYor(const ConcentrationPrior& a, double sigma)
    : Process(sigma, std::make_shared<LearnedConcentration>(a, sigma)) {}

NGGP::NGGP(double a, double sigma, double tau)
    : Process(sigma, std::make_shared<GeneralisedGamma>(checked_positive(a, "a"), sigma, tau)) {}
NGGP::NGGP(const ConcentrationPrior& a, double sigma, double tau)
    : Process(sigma, std::make_shared<MixedGeneralisedGamma>(a, sigma, tau)) {}

MixtureOfFiniteMixtures::MixtureOfFiniteMixtures(double components, double gamma, double spread)
    : Process(-gamma, std::make_shared<FiniteMixtures>(components, gamma, spread)) {}

double Process::log_opening_weight(int n_items, int n_clusters, double log_u) const {
  return n_clusters == 0 ? 0 : law_->log_opening_weight(n_items, n_clusters, log_u);
}

std::string_view Process::latent_name() const { return law_->latent_name(); }

double Process::update_latent(double log_u, int n_items, int n_clusters, Rng& rng) const {
  if (!has_latent()) return log_u;
  const auto log_density = [&](double at) { return law_->latent_log_density(at, n_items, n_clusters); };
  constexpr int kMostSteps = 64;
  const double level = log_density(log_u) + std::log(rng.uniform());
  const double width = law_->latent_spread(n_clusters);
  double left = log_u - width * rng.uniform(), right = left + width;
  const int to_left = rng.below(kMostSteps);
  for (int step = 0; step < to_left && log_density(left) > level; ++step) left -= width;
  for (int step = to_left + 1; step < kMostSteps && log_density(right) > level; ++step) right += width;
  for (int step = 0; step < 4 * kMostSteps; ++step) {
    const double candidate = left + (right - left) * rng.uniform();
    if (log_density(candidate) > level) return candidate;
    (candidate < log_u ? left : right) = candidate;
  }
  return log_u;
}

}  // namespace gibbous
