#include <cmath>
#include <map>

#include "gibbous/partition/modules/categorical.hpp"
#include "gibbous/partition/modules/local_regression.hpp"
#include "gibbous/partition/modules/multivariate.hpp"
#include "gibbous/partition/modules/regression.hpp"
#include "gibbous/partition/modules/spatial.hpp"
#include "gibbous/partition/sample_partitions.hpp"
#include "gibbous/partition/summaries/estimates.hpp"
#include "gibbous/partition/summaries/new_items.hpp"
#include "testing.hpp"

using namespace gibbous;

namespace {

const Eigen::VectorXd kAges{{23, 27, 45, 52}};
const Eigen::VectorXi kPairs{{0, 0, 1, 1}};

Control run_of(int n_iter, int n_chains = 1) {
  Control control;
  control.n_iter = n_iter;
  control.warmup = 20;
  control.n_chains = control.n_threads = n_chains;
  return control;
}

struct Exposed : ContinuosCovariatesModule {
  using ContinuosCovariatesModule::ContinuosCovariatesModule;

  void check_helpers() const {
    const ClusterStats two = compute_cluster_statistics(Eigen::VectorXi{{0, 2}});
    const ClusterStats three = compute_cluster_statistics(Eigen::VectorXi{{0, 2, 3}});
    REQUIRE((two.n == 2 && two.mean() == 34 && two.scatter() == 242));
    REQUIRE_NEAR(compute_predictive_NN(two, 52),
                 compute_log_marginal_likelihood_NN(three) - compute_log_marginal_likelihood_NN(two), 1e-12);
    REQUIRE_NEAR(compute_predictive_NNIG(two, 52),
                 compute_log_marginal_likelihood_NNIG(three) - compute_log_marginal_likelihood_NNIG(two),
                 1e-12);
    REQUIRE_NEAR(compute_log_predictive_likelihood(two, 52),
                 compute_log_marginal_likelihood(three) - compute_log_marginal_likelihood(two), 1e-12);
    const ClusterStats plain{2, 23.0 + 45, 23.0 * 23 + 45 * 45};
    REQUIRE_NEAR(compute_log_marginal_likelihood(plain), compute_log_marginal_likelihood(two), 1e-12);
    REQUIRE_NEAR(compute_log_predictive_likelihood(plain, 52), compute_log_predictive_likelihood(two, 52),
                 1e-12);
    ClusterStats shifted;
    for (const double x : {23.0, 45.0}) shifted.add(1e9 + x);
    REQUIRE((shifted.scatter() == 242 && data.get_cluster_size(1) == 2));
    REQUIRE(
        (Bv == B * v && log_v_plus_nB[3] == std::log(v + 3 * B) && lgamma_nu_n[3] == std::lgamma(nu + 1.5)));
    REQUIRE((log_B == std::log(B) && log_v == std::log(v) && lgamma_nu == std::lgamma(nu) &&
             nu_logS0 == nu * std::log(S0)));
    REQUIRE_NEAR(const_term, -0.9189385332046727, 1e-15);
    REQUIRE_THROWS_WITH(compute_cluster_statistics(Eigen::VectorXi{{4}}),
                        doctest::Contains("observation index 4"));
  }
};

/// A user's module that overrides a built-in one: twice its log similarity, or wrongly only its marginal's.
struct Doubled : ContinuosCovariatesModule {
  using Base = ContinuosCovariatesModule;
  Doubled(const Data& on, double factor) : Base(on, kAges, true, 40, 200, 400), factor_(factor) {}

  double compute_similarity_cls(int k, bool old) const override {
    return 2 * Base::compute_similarity_cls(k, old);
  }
  double compute_similarity_obs(int i, int k) const override {
    REQUIRE(data.label(i) == -1);
    return factor_ * Base::compute_similarity_obs(i, k);
  }
  Eigen::VectorXd compute_similarity_obs(int i) const override {
    return factor_ * Base::compute_similarity_obs(i);
  }

  double factor_;
};

/// Total variation between the draws and the law of four items under DirichletProcess(1) and `module`.
double distance(const PartitionDraws& draws, Data& data, const Module& module) {
  const LabelView view(draws.labels);
  std::map<std::vector<int>, double> seen;
  std::vector<int> row(4);
  for (Eigen::Index t = 0; t < view.n_draws(); ++t) {
    view.read(t, row.data());
    seen[row] += 1.0 / static_cast<double>(view.n_draws());
  }
  std::map<std::vector<int>, double> weights;
  double total = 0, gap = 0;
  for (int b = 0; b <= 1; ++b) {
    for (int c = 0; c <= b + 1; ++c) {
      for (int d = 0; d <= std::max(b, c) + 1; ++d) {
        data.set_allocations(Eigen::VectorXi{{0, b, c, d}});
        double score = 0;
        for (int k = 0; k < data.get_K(); ++k)
          score += std::lgamma(data.size(k)) + module.compute_similarity_cls(k);
        total += weights[{0, b, c, d}] = std::exp(score);
      }
    }
  }
  for (const auto& [labels, weight] : weights) gap += std::abs(seen[labels] - weight / total) / 2;
  return gap;
}

}  // namespace

TEST_CASE("every predictive is a ratio of marginals") {
  const Data data(kPairs);
  for (const bool fixed_v : {true, false}) Exposed(data, kAges, fixed_v, 40, 900, 150, 2, 30).check_helpers();
}

TEST_CASE("providers are read at each use") {
  const Data data(kPairs);
  Eigen::VectorXi old{{1, 1, 0, 0}};
  ContinuosCovariatesModule module(data, kAges, true, 40, 900, 150, 1, 1, &old);
  REQUIRE(module.compute_similarity_cls(0, true) == module.compute_similarity_cls(1));
  old = kPairs;
  REQUIRE(module.compute_similarity_cls(0, true) == module.compute_similarity_cls(0));
  const Module::ClusterMembers members{{7, {3, 2}}};
  module.set_old_cluster_members_provider(&members);
  REQUIRE(module.compute_similarity_cls(7, true) == module.compute_similarity_cls(1));
  REQUIRE_THROWS_WITH(module.compute_similarity_cls(0, true), doctest::Contains("no old cluster 0"));
}

TEST_CASE("a module may outlive its data") {
  auto data = std::make_unique<Data>(kPairs);
  const BinaryCovariatesModule module(*data, kPairs);
  data.reset();
  REQUIRE_THROWS_WITH(module.compute_similarity_cls(0), doctest::Contains("destroyed"));
}

TEST_CASE("a users overrides are sampled exactly by each move") {
  for (const bool gibbs : {true, false}) {
    for (const double factor : {2.0, 1.0}) {
      Data data(kPairs);
      Doubled module(data, factor);
      PartitionOptions options;
      options.gibbs = gibbs;
      options.split_merge = !gibbs;
      const auto draws = sample_partitions(data, {&module}, DirichletProcess(1), run_of(15'000, 2), options);
      REQUIRE(data.get_allocations() == kPairs);
      REQUIRE((distance(draws, data, module) < 0.025) == (factor == 2));
    }
  }
}

TEST_CASE("many clusters on threads then summaries and prediction") {
  constexpr int n = 300;
  Rng rng(1);
  Eigen::VectorXd x(n + 1), y(n + 1);
  Eigen::VectorXi codes(n + 1);
  std::vector<Edge> path;
  for (int i = 0; i <= n; ++i) {
    x[i] = i % 150;
    y[i] = x[i] + 0.1 * rng.normal();
    codes[i] = i % 3 - 1;
    if (i > 0 && i < n) path.push_back({i - 1, i});
  }
  Data data(Eigen::VectorXi::Constant(n, -1));
  ContinuosCovariatesModule place(data, x.head(n), true, 75, 2000, 1e-8);
  CategoricalCovariatesModule kind(data, codes.head(n));
  SpatialModule neighbours(data, Graph(n, path), 0.1);
  RegressionModule response(data, y.head(n), x.head(n), 1, 0, 10, 2, 0.02);
  const auto draws =
      sample_partitions(data, {&place, {&kind, 0.5}, &neighbours, &response}, NGGP(1, 0.5, 1), run_of(30, 2));
  REQUIRE(std::holds_alternative<DrawMatrix<std::int16_t>>(draws.labels));

  Workers workers(2);
  const Eigen::VectorXi estimate = point_estimate(draws.labels, {}, workers);
  REQUIRE((estimate.head(150) == estimate.tail(150) && estimate.maxCoeff() == 149));
  REQUIRE(coclustering(draws.labels, workers)(3, 153) > 0.7);
  REQUIRE_NEAR(membership(draws.labels, estimate, workers).sum(), n, 1e-9);

  const Data longer(Eigen::VectorXi::Constant(n + 1, -1));
  ContinuosCovariatesModule all_places(longer, x, true, 75, 2000, 1e-8);
  RegressionModule all_responses(longer, y, x, 1, 0, 10, 2, 0.02);
  const ExtendedModel model{
      longer, {&all_places}, NGGP(1, 0.5, 1), draws.labels, draws.traces.col(PartitionDraws::log_u)};
  const auto predicted =
      predict_items(model, estimate, &all_responses, draws.traces.rightCols(1), 3, 0, workers);
  REQUIRE_NEAR(predicted.mean[0], 0, 0.3);
  REQUIRE(predicted.membership(0, estimate[0]) > 0.7);
  REQUIRE(draw_companions(model, {0}, 0, workers).maxCoeff() % 150 == 0);
}

TEST_CASE("a prediction keeps its sd when the response is far from zero") {
  const auto predict = [](double level) {
    const Data data(Eigen::VectorXi::Constant(5, -1));
    const RegressionModule response(data, Eigen::VectorXd{{23, 27, 45, 52, NAN}}.array() + level,
                                    Eigen::MatrixXd(5, 0), 1, level, 10, 2, 30);
    const ExtendedModel model{
        data, {}, DirichletProcess(1), LabelView(kPairs.data(), 1, 4), Eigen::VectorXd::Zero(1)};
    Workers workers;
    return predict_items(model, kPairs, &response, {}, 0, 0, workers);
  };
  REQUIRE_NEAR(predict(1e10).mean[0] - 1e10, predict(0).mean[0], 1e-4);
  REQUIRE_NEAR(predict(1e10).sd[0], predict(0).sd[0], 1e-4);
}

TEST_CASE("modules that learn find two groups through missing values") {
  constexpr int n = 80;
  Rng rng(3);
  Eigen::MatrixXd X(n, 2);
  Eigen::VectorXd y(n);
  for (int i = 0; i < n; ++i) {
    X.row(i) << 12 * (i % 2) + rng.normal(), rng.normal();
    y[i] = (i % 2 == 0 ? 2 : -2) * X(i, 1) + 0.3 * rng.normal();
  }
  X(4, 1) = y[7] = NAN;
  Data data(Eigen::VectorXi::Zero(n));
  MultivariateModule covariates(data, X, {.cost = 4});
  LocalRegressionModule response(data, y, X);
  PartitionOptions options;
  options.disperse = true;
  const auto draws = sample_partitions(data, {&covariates, &response}, MixtureOfFiniteMixtures(3, 4),
                                       run_of(60, 2), options);
  Workers workers(1);
  const Eigen::VectorXi estimate = point_estimate(draws.labels, {}, workers);
  for (int i = 0; i < n; ++i) REQUIRE((estimate[i] == estimate[0]) == (i % 2 == 0));
  REQUIRE(estimate.maxCoeff() == 1);
}

TEST_CASE("bad arguments") {
  Data data(kPairs), other(kPairs);
  BinaryCovariatesModule module(other, kPairs);
  REQUIRE_THROWS_WITH(sample_partitions(data, {&module}), doctest::Contains("another Data"));
  REQUIRE_THROWS_WITH(sample_partitions(other, {&module, &module}), doctest::Contains("again"));
  REQUIRE_THROWS_WITH(sample_partitions(other, {Similarity(&module, -1)}), doctest::Contains("power"));
  REQUIRE_THROWS_WITH(ContinuosCovariatesModule(data, kAges.head(3), true), doctest::Contains("3 items"));
}
