// Fits a binomial model with a random intercept to simulated data. Fails unless it finds the true slope.
#include <cmath>
#include <gibbous/gibbous.hpp>
#include <iostream>

int main() {
  const int n_rows = 400, n_groups = 20;
  const double slope = 0.8;
  gibbous::Rng rng(1);
  Eigen::MatrixXd X = Eigen::MatrixXd::Ones(n_rows, 2);
  Eigen::VectorXd successes = Eigen::VectorXd::Zero(n_rows), trials = Eigen::VectorXd::Constant(n_rows, 10);
  std::vector<int> group(n_rows);
  for (int i = 0; i < n_rows; ++i) {
    group[i] = i % n_groups;
    X(i, 1) = rng.normal();
    const double eta = -0.5 + slope * X(i, 1) + std::sin(group[i]);
    for (int trial = 0; trial < trials[i]; ++trial) successes[i] += rng.uniform() < 1 / (1 + std::exp(-eta));
  }

  gibbous::MixedModel model;
  model.family = gibbous::Family::binomial;
  model.y = successes;
  model.trials = trials;
  model.terms = {std::make_shared<gibbous::FixedEffects>("beta", X),
                 std::make_shared<gibbous::RandomIntercept>("clinic", group, n_groups)};

  gibbous::Control control;
  control.seed = 1;
  control.n_threads = 2;
  control.on_progress = [](std::int64_t done, std::int64_t total) {
    std::clog << done << '/' << total << '\r';
  };
  const gibbous::MixedDraws draws = gibbous::PolyaGammaGibbs(model).run(control);

  const auto names = model.parameter_names();
  const auto summary = gibbous::summarise(draws.values);
  for (const auto& [column, rhat, ess_bulk, ess_tail] : gibbous::diagnose(draws.values.leftCols(3), 4)) {
    std::cout << names[column] << " = " << summary.mean[column] << " +- " << summary.sd[column] << ", R-hat "
              << rhat << ", ESS " << ess_bulk << '\n';
  }
  const bool converged = gibbous::find_unconverged(draws.values, control.n_chains).empty();

  return converged && std::abs(summary.mean[1] - slope) < 4 * summary.sd[1] ? 0 : 1;
}
