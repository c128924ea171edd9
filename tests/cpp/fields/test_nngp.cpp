#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>
#include <set>

#include "gibbous/core/random.hpp"
#include "gibbous/fields/gp/kriging.hpp"
#include "gibbous/fields/gp/nngp.hpp"
#include "testing.hpp"

using namespace gibbous;
using Eigen::MatrixXd;

namespace {

constexpr Covariance kKinds[] = {Covariance::exponential, Covariance::matern32, Covariance::matern52};

Points scatter(int n, std::uint64_t seed = 0) {
  Rng rng(seed);
  Points points(n, 2);
  for (int k = 0; k < points.size(); ++k) points(k) = rng.uniform();
  return points;
}

NearestNeighbourGP make_term(const Points& sites, Covariance kind, int n_neighbours) {
  std::vector<int> rows(sites.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return {"gp", rows, sites, kind, n_neighbours, Prior::half_normal(1), Prior::uniform(0.01, 10)};
}

/// The dense precision, and its log determinant as the term gives it.
std::pair<MatrixXd, double> precision(const Term& term, double sigma, double range) {
  const auto& pattern = term.structure().pattern;
  std::vector<double> entries(pattern.size(), NAN);
  const double log_det = term.precision(std::vector{sigma, range}, entries);
  MatrixXd q = MatrixXd::Zero(term.structure().size(), term.structure().size());
  for (int k = 0; const auto [row, column] : pattern) {
    REQUIRE((row >= column && q(row, column) == 0));
    q(row, column) = q(column, row) = entries[k++];
  }
  return {q, log_det};
}

/// The precision at sigma = 1, from the definition.
MatrixXd vecchia(const Points& sites, Covariance kind, int n_neighbours, double range) {
  const auto order = max_min_order(sites);
  const int n = static_cast<int>(order.size());
  const auto earlier = earlier_neighbours(sites(order, Eigen::indexing::all), n_neighbours);
  const auto correlation = [&](int a, int b) {
    const double t = (sites.row(a) - sites.row(b)).norm() / range, u = std::sqrt(3) * t, v = std::sqrt(5) * t;
    const double values[] = {std::exp(-t), (1 + u) * std::exp(-u), (1 + v + v * v / 3) * std::exp(-v)};
    return values[static_cast<int>(kind)] + (a == b) * kNugget;
  };
  MatrixXd q = MatrixXd::Zero(n, n);
  for (int i = 0; i < n; ++i) {
    const int size = std::min(i, n_neighbours) + 1;
    const auto site = [&](int j) { return order[j == 0 ? i : earlier(i, j - 1)]; };
    MatrixXd c(size, size);
    for (int k = 0; k < c.size(); ++k) c(k) = correlation(site(k % size), site(k / size));
    const MatrixXd u = c.llt().solve(MatrixXd::Identity(size, 1));
    for (int k = 0; k < c.size(); ++k) q(site(k % size), site(k / size)) += u(k % size) * u(k / size) / u(0);
  }
  return q;
}

double log_det(const MatrixXd& q) { return 2 * q.llt().matrixLLT().diagonal().array().log().sum(); }

}  // namespace

TEST_CASE("the precision matches its definition") {
  const int cases[][2] = {{1, 15}, {2, 1},   {9, 1},    {17, 15}, {24, 15},
                          {61, 6}, {65, 64}, {40, 100}, {50, 30}};
  for (const auto kind : kKinds) {
    for (const auto& [n, n_neighbours] : cases) {
      const Points sites = scatter(n);
      const auto [q, found_log_det] = precision(make_term(sites, kind, n_neighbours), 2, 0.2);
      const MatrixXd expected = vecchia(sites, kind, n_neighbours, 0.2) / 4;
      REQUIRE_NEAR((q - expected).norm() / expected.norm(), 0, 1e-9);
      REQUIRE_NEAR(found_log_det, log_det(expected), 1e-8);
    }
  }
}

TEST_CASE("repeated sites and long ranges stay positive definite") {
  Points sites = scatter(60);
  sites.row(1) = sites.row(0);
  sites.middleRows(2, 25) = sites.row(0).replicate(25, 1) + 1e-9 * scatter(25, 1);
  for (const auto kind : kKinds) {
    for (const int n_neighbours : {10, 59}) {
      for (const double range : {1e-12, 0.3, 1e6}) {
        const auto [q, found] = precision(make_term(sites, kind, n_neighbours), 1, range);
        REQUIRE_NEAR(found, log_det(q), 1e-3);
      }
    }
  }
}

TEST_CASE("impossible hyperparameters are rejected") {
  const auto term = make_term(scatter(30), Covariance::exponential, 5);
  std::vector<double> entries(term.structure().pattern.size());
  for (const auto& hyper : {std::vector{0., 1.}, {1., 0.}, {HUGE_VAL, 1.}, {1., NAN}}) {
    REQUIRE(!std::isfinite(term.precision(hyper, entries)));
  }
  REQUIRE_THROWS_WITH(make_term(scatter(30), Covariance::exponential, 0),
                      doctest::Contains("number of neighbours"));
  REQUIRE_THROWS_WITH(make_term(scatter(100'000), Covariance::exponential, 400),
                      doctest::Contains("use fewer neighbours"));
}

TEST_CASE("threads share a term and a kriging") {
  const Points sites = scatter(50), points = scatter(150, 1);
  const auto term = make_term(sites, Covariance::matern32, 8);
  Workers workers(3);
  std::vector<double> log_dets(6);
  workers.for_each(6, [&](int k) { log_dets[k] = precision(term, 1, 0.3).second; });
  REQUIRE(std::set(log_dets.begin(), log_dets.end()).size() == 1);

  const MatrixXd draws = MatrixXd::Random(41, 52).array() + 1.5;
  const Kriging field =
      Kriging(sites, Covariance::matern32, 8, draws, 1).with_joint_draws(points, 70, workers);
  REQUIRE(field.draw(points, workers) == field.draw(points));
  REQUIRE(field.draw(sites) == draws.rightCols(50));
  REQUIRE(nearest_neighbours(points, scatter(600), 4, workers) ==
          nearest_neighbours(points, scatter(600), 4));
}
