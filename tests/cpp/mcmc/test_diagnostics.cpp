// The values are tested against ArviZ in tests/test_convergence.py. These cover the C++ interface.
#include <cmath>

#include "gibbous/mcmc/chains.hpp"
#include "gibbous/mcmc/diagnostics.hpp"
#include "testing.hpp"

using namespace gibbous;

namespace {

DrawMatrix<double> noise(int n_rows, int n_columns) {
  DrawMatrix<double> draws(n_rows, n_columns);
  Rng rng(0);
  for (int k = 0; k < draws.size(); ++k) draws(k) = rng.normal();
  return draws;
}

}  // namespace

TEST_CASE("any layout gives the same results") {
  const auto draws = noise(4 * 251, 19);
  const Eigen::MatrixXd by_column = draws;
  Workers workers(3);
  const auto all = diagnose(draws, 4, workers);
  REQUIRE(diagnose(by_column, 4)[17].ess_bulk == all[17].ess_bulk);
  REQUIRE(diagnose(draws.col(17), 4)[0].rhat == all[17].rhat);
  REQUIRE(diagnose(draws.rightCols(3), 4)[1].ess_tail == all[17].ess_tail);
  REQUIRE(summarise(draws).quantiles == summarise(by_column).quantiles);
  REQUIRE_NEAR(summarise(draws, {0.9}).quantiles(0, 3), 1.2816, 0.25);
}

TEST_CASE("only the unconverged columns are found") {
  auto draws = noise(2 * 1500, 530);
  for (int row = 1; row < draws.rows(); ++row) draws(row, 520) += draws(row - 1, 520);
  draws.col(3).setConstant(2);
  Workers workers(2);
  const auto failed = find_unconverged(draws, 2, workers);
  REQUIRE((failed.size() == 1 && failed[0].column == 520 && failed[0].ess_bulk < 20));
}

TEST_CASE("short and extreme draws are safe") {
  for (int length = 1; length < 20; ++length) {
    auto draws = noise(2 * length, 6);
    draws(0, 0) = NAN;
    draws(1, 1) = -HUGE_VAL;
    draws.col(2) *= 1e-320;
    draws.col(3) = draws.col(3).cwiseSign() * 1.7e308;
    draws.col(4) = draws.col(4).cwiseSign();
    REQUIRE(std::isnan(diagnose(draws, 2)[5].rhat) == (length < 4));
    REQUIRE(find_unconverged(draws, 2)[0].column <= 3);
    REQUIRE(std::isnan(summarise(draws).quantiles(1, 0)));
  }
  REQUIRE_THROWS_WITH(diagnose(noise(9, 1), 2), doctest::Contains("do not divide"));
  REQUIRE_THROWS_WITH(summarise(noise(9, 1), {1.5}), doctest::Contains("probabilities"));
}
