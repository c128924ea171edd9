// The scaling move alone never leaves the line of multiples of its start, so its law there is a quadrature.
#include <cmath>

#include "gibbous/gibbous.hpp"
#include "mixed/moves/scaling.hpp"
#include "testing.hpp"

using namespace gibbous;
using Eigen::ArrayXd;
using std::make_shared;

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

  Workers workers;
  const Plan plan(model, false, false, workers);
  const Response response(model, plan);
  ChainState chain(plan, response, Moves::automatic, Rng(1), workers);
  BlockState state(0, chain);
  chain.free.resize(3);
  for (int j = 0; j < 3; ++j) chain.free[j] = plan.hyperparameters[j].prior.unconstrain(start.hyper[j]);
  for (const auto& member : state.block.members)
    state.x(member.positions) = start.latent.segment(member.first_latent, member.structure().size());
  state.predict(state.x);

  ScalingMove move(state);
  constexpr int kBatches = 40, kBatch = 250;
  ArrayXd means = ArrayXd::Zero(kBatches);
  for (int sweep = 0; sweep < kBatches * kBatch; ++sweep) {
    move.sweep(false);
    means[sweep / kBatch] += (chain.free[0] - std::log(start.hyper[0])) / kBatch;
  }
  const double error = std::sqrt((means - means.mean()).square().sum() / (kBatches * (kBatches - 1)));
  REQUIRE(std::abs(means.mean() - mean_log_factor(2)) < 4.5 * error);
  REQUIRE(std::abs(means.mean() - mean_log_factor(3)) > 8 * error);
}
