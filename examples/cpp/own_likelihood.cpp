// Fits a family that the library lacks, with a random intercept. Fails unless it finds the true slope and
// shape.
#include <cmath>
#include <gibbous/gibbous.hpp>
#include <iostream>

/// Weibull times with scale exp(eta) and a shape k: the density is k u exp(-u) / y, with u = (y /
/// exp(eta))^k.
class Weibull : public gibbous::Likelihood {
 public:
  Weibull()
      : Likelihood({.support = Support::positive, .parameters = {{"shape", gibbous::Prior::gamma(2, 1)}}}) {}

  void evaluate(const gibbous::Batch& batch, double* value, double* const* slope) const override {
    for (int i = 0; i < batch.n; ++i) {
      const double log_k = batch.parameter[0][i], k = std::exp(log_k), log_y = std::log(batch.y[i]);
      const double log_u = k * (log_y - batch.eta[0][i]), u = std::exp(log_u);
      if (value != nullptr) value[i] = log_k + log_u - u - log_y;
      slope[0][i] = k * (u - 1);
    }
  }

  void mean(const gibbous::Batch& batch, double* out) const override {
    for (int i = 0; i < batch.n; ++i)
      out[i] = std::exp(batch.eta[0][i]) * std::tgamma(1 + std::exp(-batch.parameter[0][i]));
  }

  void simulate(const gibbous::Batch& batch, gibbous::Rng& rng, double* out) const override {
    for (int i = 0; i < batch.n; ++i)
      out[i] =
          std::exp(batch.eta[0][i]) * std::pow(-std::log(rng.uniform()), std::exp(-batch.parameter[0][i]));
  }
};

int main() {
  const int n_rows = 300, n_groups = 15;
  const double slope = 0.5, shape = 1.5;
  gibbous::Rng rng(1);
  Eigen::MatrixXd X = Eigen::MatrixXd::Ones(n_rows, 2);
  Eigen::VectorXd times(n_rows);
  std::vector<int> group(n_rows);
  for (int i = 0; i < n_rows; ++i) {
    group[i] = i % n_groups;
    X(i, 1) = rng.normal();
    times[i] = std::exp(1 + slope * X(i, 1) + std::sin(group[i]) / 2) *
               std::pow(-std::log(rng.uniform()), 1 / shape);
  }

  gibbous::MixedModel model;
  model.family = std::make_shared<Weibull>();
  model.y = times;
  model.terms = {std::make_shared<gibbous::FixedEffects>("beta", X),
                 std::make_shared<gibbous::RandomIntercept>("clinic", group, n_groups)};
  const gibbous::PolyaGammaGibbs sampler(model);

  gibbous::Control control;
  const gibbous::TunedStarts tuned = sampler.tune(control, /*ess=*/1000);
  control.warmup = tuned.burn_in;
  control.n_iter = control.warmup + 600;
  gibbous::RunOptions options;
  options.starts = tuned.starts;
  options.tunings = tuned.tunings;
  const gibbous::MixedDraws draws = sampler.run(control, options);

  const auto summary = gibbous::summarise(draws.values);
  const auto is_near = [&](Eigen::Index column, double truth) {
    std::cout << model.parameter_names()[column] << " = " << summary.mean[column] << '\n';
    return std::abs(summary.mean[column] - truth) < 4 * summary.sd[column];
  };
  const bool converged = gibbous::find_unconverged(draws.values, control.n_chains).empty();
  return converged && is_near(1, slope) && is_near(draws.values.cols() - 1, shape) ? 0 : 1;
}
