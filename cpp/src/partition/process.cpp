#include "gibbous/partition/process.hpp"

#include <algorithm>
#include <cmath>

#include "partition/positive.hpp"

namespace gibbous {
namespace {

/// log(e^a + e^b); one of them may be -infinity.
double log_add(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

}  // namespace

DirichletProcess::DirichletProcess(double a) : Process(checked_positive(a, "a"), 0, 0, false) {}

PitmanYor::PitmanYor(double a, double sigma) : Process(a, sigma, 0, false) {
  require(sigma >= 0 && sigma < 1, "sigma must be at least 0 and below 1, not ", sigma);
  require(a > -sigma && a <= kLargestValue, "a must be finite and greater than -sigma, not ", a);
}

NGGP::NGGP(double a, double sigma, double tau) : Process(checked_positive(a, "a"), sigma, tau, true) {
  require(sigma > 0 && sigma < 1, "sigma must be between 0 and 1, not ", sigma);
  require(tau >= 0 && tau <= kLargestValue, "tau must be finite and not negative, but is ", tau);
}

double Process::log_opening_weight(int n_clusters, double log_u) const {
  if (generalised_gamma_) return std::log(a_) + sigma_ * log_add(std::log(tau_), log_u);
  return n_clusters == 0 ? 0 : std::log(a_ + sigma_ * n_clusters);
}

double Process::update_latent(double log_u, int n_items, int n_clusters, Rng& rng) const {
  if (!generalised_gamma_) return log_u;
  const double log_tau = std::log(tau_), tau_power = std::pow(tau_, sigma_);
  const auto log_density = [&](double at) {  // concave
    const double log_sum = log_add(log_tau, at);
    const double rise =  // (u + tau)^sigma - tau^sigma
        tau_ > 0 ? tau_power * std::expm1(sigma_ * log_add(0, at - log_tau)) : std::exp(sigma_ * at);
    return sigma_ * n_clusters * log_sum - n_items * log_add(0, log_tau - at) - a_ / sigma_ * rise;
  };
  constexpr int kMostSteps = 64;
  const double level = log_density(log_u) + std::log(rng.uniform());
  const double width = 2 + std::min(1 / (sigma_ * std::sqrt(n_clusters)), 1 / a_ + 8);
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
