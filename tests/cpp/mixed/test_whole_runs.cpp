// Short runs of every kind of model, chiefly for the sanitizers. The Python tests check the posteriors.
#include <cmath>

#include "gibbous/gibbous.hpp"
#include "testing.hpp"

using namespace gibbous;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using std::make_shared;
using Terms = std::vector<std::shared_ptr<const Term>>;

namespace {

constexpr int kRows = 45, kUnits = 11;

Rng rng(1);

MatrixXd normals(int n_rows, int n_columns) {
  MatrixXd values(n_rows, n_columns);
  for (int k = 0; k < values.size(); ++k) values(k) = rng.normal();
  return values;
}

std::vector<int> codes(int n_rows, int n_levels) {
  std::vector<int> values(n_rows);
  for (int& value : values) value = rng.below(n_levels);
  return values;
}

/// A ring, a path and an island.
Graph small_map() {
  return {kUnits, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 0}, {6, 7}, {7, 8, 2}, {8, 9}}};
}

MixedModel make_model(Family::Basic family, Terms terms, int n_rows = kRows) {
  MatrixXd X = normals(n_rows, 2);
  X.col(0).setOnes();
  terms.insert(terms.begin(), make_shared<FixedEffects>("beta", X));
  MixedModel model;
  model.family = family;
  model.terms = terms;
  model.y = normals(n_rows, 1).array().square().floor().min(12.);
  model.y[3] = NAN;
  model.offset = 0.1 * normals(n_rows, 1);
  if (family == Family::binomial) model.trials = VectorXd::Constant(n_rows, 12);
  return model;
}

Control short_run(int n_chains, int n_threads, int n_iter = 80) {
  Control control;
  control.n_iter = n_iter;
  control.warmup = n_iter * 3 / 4;
  control.n_chains = n_chains;
  control.n_threads = n_threads;
  return control;
}

void check_threads_change_nothing(const MixedModel& model, int n_chains, int n_iter = 80) {
  const PolyaGammaGibbs sampler(model);
  const auto draws = sampler.run(short_run(n_chains, 1, n_iter)).values;
  REQUIRE((draws.allFinite() && draws.cols() == std::ssize(model.parameter_names())));
  REQUIRE(draws.row(0) != draws.bottomRows(1));
  REQUIRE(sampler.run(short_run(n_chains, 3, n_iter)).values == draws);
}

/// One module of each built-in kind.
struct Clustering {
  Data data{Eigen::VectorXi::Zero(kUnits)};
  VectorXd x = normals(kUnits, 1);
  ContinuousCovariatesModule known{data, x, true}, unknown{data, (x.array() > 1).select(NAN, x), false};
  BinaryCovariatesModule binary{data, (x.array() > 0).cast<int>()};
  CategoricalCovariatesModule categorical{data, (2 * x).cwiseAbs().cast<int>()};
  SpatialModule spatial{data, small_map(), 0.3};
  RegressionModule response{data, normals(kUnits, 1), normals(kUnits, 2), 1};
  std::vector<Similarity> covariates{&known, {&unknown, 0.5}, &binary, &categorical, &spatial};
};

}  // namespace

TEST_CASE("every term runs under every family") {
  const auto unit = codes(kRows, kUnits), time = codes(kRows, 9);
  const Graph map = small_map();
  const Prior scale = Prior::half_normal(1);
  const Clustering clusters;
  const std::vector<Terms> models = {
      {},
      {make_shared<RandomIntercept>("a", unit, kUnits), make_shared<RandomIntercept>("b", time, 9)},
      {make_shared<RandomSlopes>("a", unit, kUnits, normals(kRows, 2), std::vector{scale, scale})},
      {make_shared<ICAR>("a", unit, map), make_shared<RW1>("b", time, 9)},
      {make_shared<BYM2>("a", unit, map), make_shared<RW2>("b", time, 9, 0, 1)},
      {make_shared<Leroux>("a", unit, map), make_shared<Seasonal>("b", time, 4),
       make_shared<AR1>("c", time, 9)},
      {make_shared<RSR>("a", unit, map, projection_off_design(unit, kUnits, normals(kRows, 2)))},
      {make_shared<NearestNeighbourGP>("a", unit, normals(kUnits, 2), Covariance::matern32, 4, scale, scale)},
      {make_shared<PartitionTerm>("a", unit, clusters.data, clusters.covariates),
       make_shared<AR1>("b", time, 9)},
  };
  for (const auto family : {Family::binomial, Family::neg_binomial_2, Family::poisson}) {
    for (const Terms& terms : models) check_threads_change_nothing(make_model(family, terms), 2);
  }
}

TEST_CASE("threads share the rows of one chain") {
  const int n = 20'000;
  const Terms crossed = {make_shared<RandomIntercept>("a", codes(n, 3000), 3000),
                         make_shared<RandomIntercept>("b", codes(n, 2000), 2000)};
  check_threads_change_nothing(make_model(Family::neg_binomial_2, crossed, n), 1, 12);
}

TEST_CASE("chains share an incomplete factor") {
  const int n = 500;
  const Points sites = normals(n, 2);
  const auto site = codes(n, n);
  const auto field = [&](int n_neighbours) {
    return make_shared<NearestNeighbourGP>("a", site, sites, Covariance::exponential, n_neighbours,
                                           Prior::half_normal(1), Prior::half_normal(1));
  };
  check_threads_change_nothing(make_model(Family::neg_binomial_2, {field(3), field(5)}, n), 2, 12);
}

TEST_CASE("a mixed model can be cancelled and stepped by hand") {
  PolyaGammaGibbs sampler(
      make_model(Family::binomial, {make_shared<ICAR>("a", codes(kRows, kUnits), small_map())}));
  Control control = short_run(3, 2);
  control.warmup = 1'000'000'000;
  control.n_iter = control.warmup + 1;
  control.should_cancel = [] { return true; };
  REQUIRE(sampler.run(control).recorded == std::vector<std::int64_t>(3, 0));

  REQUIRE(sampler.warm_up(50));
  const MixedState before = sampler.state();
  const VectorXd parameters = sampler.parameters();
  sampler.set_response(VectorXd::Ones(kRows));
  sampler.step();
  REQUIRE((sampler.parameters() != parameters && sampler.linear_predictor().allFinite()));
  sampler.set_state(before);
  REQUIRE(sampler.parameters().isApprox(parameters));
}

TEST_CASE("partitions are sampled and summarised under every process") {
  Clustering model;
  auto modules = model.covariates;
  modules.push_back(&model.response);
  Workers alone, several(3);
  for (const Process& process :
       std::vector<Process>{DirichletProcess(2), PitmanYor(1, 0.3), NGGP(1, 0.3, 1)}) {
    const auto draws = sample_partitions(model.data, modules, process, short_run(3, 1, 400));
    REQUIRE((draws.traces.allFinite() && draws.traces.col(PartitionDraws::n_clusters).maxCoeff() > 1));
    REQUIRE(sample_partitions(model.data, modules, process, short_run(3, 3, 400)).traces == draws.traces);

    const Eigen::VectorXi estimate = point_estimate(draws.labels, {}, several);
    REQUIRE(estimate == point_estimate(draws.labels, {}, alone));
    REQUIRE(coclustering(draws.labels, several).diagonal().isOnes());
    REQUIRE(membership(draws.labels, estimate, several).rowwise().sum().isOnes(1e-9));
  }
}
