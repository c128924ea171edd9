// The terms check their own arguments. Their algebra is tested from Python.
#include <cmath>

#include "check.hpp"
#include "gibbous/fields/areal.hpp"
#include "gibbous/fields/random_effects.hpp"
#include "gibbous/fields/temporal.hpp"
#include "gibbous/mixed/fixed_effects.hpp"

using namespace gibbous;

namespace {

Graph ring(int size) {
  std::vector<Edge> edges;
  for (int node = 0; node < size; ++node) edges.push_back({node, (node + 1) % size});
  return {size, edges};
}

}  // namespace

TEST(graph_drops_loops_zeros_and_repeats) {
  const Graph graph(5, {{3, 1}, {1, 3}, {2, 2}, {0, 4, 0}, {4, 3, 2}});
  CHECK(graph.edges().size() == 2);
  CHECK(graph.component() == std::vector{0, 1, 2, 1, 1});
  CHECK(graph.neighbours(3)[0] == 1 && graph.neighbours(3)[1] == 4);
  CHECK(graph.weighted_degree(3) == 3);
}

TEST(a_ring_has_the_known_variance) {
  CHECK_NEAR(icar_variances(ring(200))[0], (200. * 200 - 1) / (12 * 200), 1e-9);
}

TEST(bad_arguments_are_refused) {
  const Eigen::MatrixXd ones = Eigen::MatrixXd::Ones(1, 1);
  CHECK_THROWS(Graph(2, {{0, 2}}), "leaves a graph");
  CHECK_THROWS(Graph(2, {{0, 1, -1}}), "not negative");
  CHECK_THROWS(Graph(2, {{0, 1, 1}, {1, 0, 2}}), "two weights");
  CHECK_THROWS(FixedEffects("beta", ones * NAN), "not finite");
  CHECK_THROWS(FixedEffects("beta", ones, {Normal{0, 0}}), "positive");
  CHECK_THROWS(RandomIntercept("g", {0, 3}, 3), "row 1 has index 3");
  CHECK_THROWS(RandomIntercept("g", {0}, 1, Prior::uniform(-1, 1)), "negative");
  CHECK_THROWS(RandomSlopes("g", {0}, 1, ones, {}), "a prior for the scale");
  CHECK_THROWS(BYM2("area", {0}, ring(3), {.rho = Prior::uniform(0, 2)}), "rho");
  CHECK_THROWS(RSR("area", {0}, ring(3), {ones, ones}), "3 nodes");
  CHECK_THROWS(Seasonal("month", {-1}, 12), "index -1");
  CHECK_THROWS(Seasonal("month", {0}, 0), "two seasons");
  CHECK_THROWS(RW2("year", {0}, 2, 0, 1), "three times");
}
