// The terms check their own arguments. Their algebra is tested from Python.
#include <cmath>

#include "gibbous/fields/areal.hpp"
#include "gibbous/fields/random_effects.hpp"
#include "gibbous/fields/temporal.hpp"
#include "gibbous/mixed/fixed_effects.hpp"
#include "testing.hpp"

using namespace gibbous;

namespace {

Graph ring(int size) {
  std::vector<Edge> edges;
  for (int node = 0; node < size; ++node) edges.push_back({node, (node + 1) % size});
  return {size, edges};
}

}  // namespace

TEST_CASE("graph drops loops zeros and repeats") {
  const Graph graph(5, {{3, 1}, {1, 3}, {2, 2}, {0, 4, 0}, {4, 3, 2}});
  REQUIRE(graph.edges().size() == 2);
  REQUIRE(graph.component() == std::vector{0, 1, 2, 1, 1});
  REQUIRE((graph.neighbours(3)[0] == 1 && graph.neighbours(3)[1] == 4));
  REQUIRE(graph.weighted_degree(3) == 3);
}

TEST_CASE("a ring has the known variance") {
  REQUIRE_NEAR(icar_variances(ring(200))[0], (200. * 200 - 1) / (12 * 200), 1e-9);
}

TEST_CASE("bad arguments are refused") {
  const Eigen::MatrixXd ones = Eigen::MatrixXd::Ones(1, 1);
  REQUIRE_THROWS_WITH(Graph(2, {{0, 2}}), doctest::Contains("leaves a graph"));
  REQUIRE_THROWS_WITH(Graph(2, {{0, 1, -1}}), doctest::Contains("not negative"));
  REQUIRE_THROWS_WITH(Graph(2, {{0, 1, 1}, {1, 0, 2}}), doctest::Contains("two weights"));
  REQUIRE_THROWS_WITH(FixedEffects("beta", ones * NAN), doctest::Contains("not finite"));
  REQUIRE_THROWS_WITH(FixedEffects("beta", ones, {Normal{0, 0}}), doctest::Contains("positive"));
  REQUIRE_THROWS_WITH(RandomIntercept("g", {0, 3}, 3), doctest::Contains("row 1 has index 3"));
  REQUIRE_THROWS_WITH(RandomIntercept("g", {0}, 1, Prior::uniform(-1, 1)), doctest::Contains("negative"));
  REQUIRE_THROWS_WITH(RandomSlopes("g", {0}, 1, ones, {}), doctest::Contains("a prior for the scale"));
  REQUIRE_THROWS_WITH(BYM2("area", {0}, ring(3), {.rho = Prior::uniform(0, 2)}), doctest::Contains("rho"));
  REQUIRE_THROWS_WITH(RSR("area", {0}, ring(3), {ones, ones}), doctest::Contains("3 nodes"));
  REQUIRE_THROWS_WITH(RW1("month", {-1}, 12), doctest::Contains("index -1"));
  REQUIRE_THROWS_WITH(Seasonal("month", {0}, 0), doctest::Contains("two seasons"));
  REQUIRE_THROWS_WITH(RW2("year", {0}, 2, 0, 1), doctest::Contains("three times"));
}
