// The scaling move alone never leaves the line of multiples of its start, so its law there is a quadrature.
#include <cmath>

#include "gibbous/gibbous.hpp"
#include "mixed/moves/scaling.hpp"
#include "testing.hpp"

using namespace gibbous;
using Eigen::ArrayXd;
using std::make_shared;

namespace {

/// The mean of the log factor, read off one of the scales, and its standard error.
std::pair<double, double> sampled_log_factor(const MixedModel& model, const MixedState& start, int scale) {
  Workers workers;
  const Plan plan(model, false, false, workers);
  const Response response(model, plan);
  ChainState chain(plan, response, Moves::automatic, Rng(1), workers);
  BlockState state(0, chain);
  chain.free.resize(start.hyper.size());
  for (int j = 0; j < start.hyper.size(); ++j)
    chain.free[j] = plan.hyperparameters[j].prior.unconstrain(start.hyper[j]);
  for (const auto& member : state.block.members)
    state.x(member.positions) = start.latent.segment(member.first_latent, member.structure().size());
  state.predict(state.x);

  ScalingMove move(state);
  constexpr int kBatches = 40, kBatch = 4000;
  ArrayXd means = ArrayXd::Zero(kBatches);
  for (int sweep = 0; sweep < kBatches * kBatch; ++sweep) {
    move.sweep(false);
    means[sweep / kBatch] += (chain.free[scale] - std::log(start.hyper[scale])) / kBatch;
  }
  return {means.mean(), std::sqrt((means - means.mean()).square().sum() / (kBatches * (kBatches - 1)))};
}

}  // namespace

TEST_CASE("the factor has its conditional law beside constraints and fixed effects") {
  const std::vector<int> unit{0, 1, 2, 3, 4, 5, 6, 0, 3, 5};
  const Graph map(7, {{0, 1}, {1, 2}, {2, 3}, {4, 5}});
  Eigen::MatrixXd X(10, 2);
  X << Eigen::VectorXd::Ones(10), Eigen::VectorXd::LinSpaced(10, -1, 2);
  MixedModel model;
  model.y = Eigen::VectorXd{{1, 0, 0, 1, 1, 0, 1, 1, 0, 0}};
  model.offset = Eigen::VectorXd::Constant(10, 0.4);
  model.terms = {make_shared<FixedEffects>("beta", X, std::vector<std::optional<Normal>>(2, Normal{0, 1.5})),
                 make_shared<RSR>("a", unit, map, projection_off_design(unit, 7, X), Prior::half_cauchy(1)),
                 make_shared<AR1>("b", unit, 7, Prior::half_cauchy(1))};
  PolyaGammaGibbs sampler(model);
  sampler.step();
  const MixedState start = sampler.state();
  const ArrayXd terms = sampler.linear_predictor() - model.offset;
  const double beta_squares = sampler.parameters().head(2).squaredNorm() / (1.5 * 1.5);

  // Given its scale, a field's density and the Jacobian cancel. The fixed effects' do not.
  const auto mean_log_factor = [&](double n_fixed) {
    double total = 0, moment = 0;
    for (double t = -10; t < 10; t += 0.01) {
      const double factor = std::exp(t);
      const ArrayXd eta = 0.4 + factor * terms;
      double density = std::exp(n_fixed * t - factor * factor * beta_squares / 2) /
                       (1 + ((1 - 2 * model.y.array()) * eta).min(50.).exp()).prod();
      for (const int j : {0, 1}) density *= factor / (1 + std::pow(factor * start.hyper[j], 2));
      total += density;
      moment += density * t;
    }
    return moment / total;
  };

  const auto [mean, error] = sampled_log_factor(model, start, 0);
  REQUIRE(std::abs(mean - mean_log_factor(2)) < 4.5 * error);
  REQUIRE(std::abs(mean - mean_log_factor(3)) > 8 * error);
}

TEST_CASE("only a predictor in which the likelihood levels off is scaled") {
  const std::vector<int> group{0, 1, 2, 0, 1, 2};
  const auto terms = [&](const std::string& prefix) -> std::vector<std::shared_ptr<const Term>> {
    return {make_shared<FixedEffects>(prefix + "beta", Eigen::MatrixXd::Ones(6, 1),
                                      std::vector<std::optional<Normal>>(1, Normal{0, 1.5})),
            make_shared<RandomIntercept>(prefix + "g", group, 3, Prior::half_cauchy(1))};
  };
  MixedModel model;
  model.family = Family(Family::poisson).with_hurdle();
  model.y = Eigen::VectorXd{{0, 3, 1, 0, 7, 0}};
  model.terms = terms("");
  model.further_predictors = {{{}, terms("zero.")}};
  PolyaGammaGibbs sampler(model);
  sampler.step();
  const MixedState start = sampler.state();
  const ArrayXd against_data =
      (2 * (model.y.array() > 0).cast<double>() - 1) * sampler.linear_predictor(1).array();
  const double beta = sampler.parameters()[5] / 1.5;

  const auto mean_log_factor = [&](double n_fixed) {
    const ArrayXd t = ArrayXd::LinSpaced(2000, -10, 10), density = t.exp().unaryExpr([&](double factor) {
      return std::pow(factor, n_fixed + 1) * std::exp(-std::pow(factor * beta, 2) / 2) /
             (1 + std::pow(factor * start.hyper[1], 2)) / (1 + (factor * against_data).min(50.).exp()).prod();
    });
    return (density * t).sum() / density.sum();
  };
  const auto [mean, error] = sampled_log_factor(model, start, 1);
  REQUIRE(std::abs(mean - mean_log_factor(1)) < 4.5 * error);
  REQUIRE(std::abs(mean - mean_log_factor(2)) > 8 * error);
  REQUIRE(std::abs(sampled_log_factor(model, start, 0).first) < 1e-12);
}
