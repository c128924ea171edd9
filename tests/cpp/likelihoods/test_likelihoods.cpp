// What every likelihood must satisfy inside the sampler. tests/likelihoods holds its densities to SciPy's.
#include <cmath>
#include <map>

#include "gibbous/gibbous.hpp"
#include "mixed/block_state.hpp"
#include "testing.hpp"

using namespace gibbous;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

constexpr int kRows = 600, kGroups = 6;

std::map<std::string, Family> all_families() {
  const std::vector<Prior> one{Prior::log_normal(0.5, 1)};
  std::map<std::string, Family> all{{"poisson", Family::poisson}};
  for (const char* name : {"neg_binomial_2", "gaussian", "lognormal", "gamma"})
    all[name] = Family::named(name, {one});
  for (const std::string link : {"logit", "probit", "cloglog"}) {
    for (const std::string name : {"binomial", "beta_binomial"})
      all[name + " " + link] = Family::named(name, {one, link});
  }
  for (const auto& [name, family] : std::map(all)) {
    if (!family->traits().parameters.empty()) all[name + " dispersion"] = family.with_dispersion();
  }
  for (const auto& [name, family] : std::map(all)) {
    const auto support = family->traits().support;
    if (support == Likelihood::Support::counts) all[name + " inflated"] = family.zero_inflated();
    if (support != Likelihood::Support::real) all[name + " hurdle"] = family.with_hurdle();
  }
  for (const auto& [name, family] : std::map(all)) all[name + " censored"] = family.censored();
  all["ordinal"] = Family::named("ordinal", {std::vector(3, Prior::normal(0, 2)), "logit", 4});
  all["categorical"] = Family::named("categorical", {{}, "logit", 4});
  all["occupancy"] = Family::named("occupancy");
  return all;
}

/// Few designs and many rows, some missing, with weights and ranges where the family takes them.
MixedModel simulated(const Family& family) {
  const Likelihood::Traits& traits = family->traits();
  Rng rng(1);
  MixedModel model;
  model.family = family;
  model.y.setZero(kRows);
  std::vector<int> group(kRows);
  MatrixXd X = MatrixXd::Ones(kRows, 2);
  for (int row = 0; row < kRows; ++row) {
    group[row] = row / 5 % kGroups, X(row, 1) = row / 5 % 4;
    if (traits.has_units) model.units.push_back(row / 5);
  }
  if (traits.has_trials) model.trials = VectorXd::NullaryExpr(kRows, [&] { return 1. + 15 * rng.below(3); });
  const Predictor predictor{
      {},
      {std::make_shared<FixedEffects>("beta", X), std::make_shared<RandomIntercept>("g", group, kGroups)}};
  model.terms = predictor.terms;
  model.further_predictors.assign(traits.n_predictors - 1, predictor);

  const MatrixXd eta = MatrixXd::Constant(1, kRows, 0.3);
  const auto n_own = std::ssize(traits.parameters);
  MatrixXd y(1, kRows), own(1, n_own);
  for (int k = 0; k < n_own; ++k) own(0, k) = 1 + k;
  compute_pointwise(Pointwise::simulation, *family, model,
                    {static_cast<std::size_t>(traits.n_predictors), eta}, own, rng, y);
  model.y = y.transpose();
  for (int row = 0; row < kRows; row += 17) model.y[row] = std::nan("");
  const double widths[] = {0, 0, 2, 30, HUGE_VAL};
  if (traits.has_ranges)
    model.upper = model.y + VectorXd::NullaryExpr(kRows, [&] { return widths[rng.below(5)]; });
  if (!traits.has_units) model.weights = VectorXd::NullaryExpr(kRows, [&] { return 0.75 * rng.below(3); });
  return model;
}

/// A model's one block, on which the sampler's passes can be called.
struct Engine {
  Engine(const MixedModel& model, bool merge)
      : terms(model),
        plan(model, merge, false, workers),
        response(model, plan),
        chain(plan, response, Moves::surrogate, Rng(1), workers),
        state(0, chain) {
    REQUIRE(plan.blocks.size() == 1);
  }

  VectorXd random_values(int seed) const {
    Rng rng(seed);
    VectorXd x = state.x;
    for (const auto& member : state.block.members) {
      for (const int position : member.positions) x[position] = 0.15 * rng.normal();
    }
    return x;
  }

  double log_likelihood(int seed) {
    state.predict(random_values(seed));
    return state.rows.log_likelihood(chain.free.array() + 0.1 * seed);
  }

  MixedModel terms;  // that the plan points into
  Workers workers;
  Plan plan;
  Response response;
  ChainState chain;
  BlockState state;
};

/// A likelihood that claims more than is true of it.
struct WronglySummed : Likelihood {
  explicit WronglySummed(const Family& inner) : Likelihood(inner->traits()), inner(inner) {
    traits_.sums_rows = true;
  }
  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    inner->evaluate(batch, value, slope);
  }
  void mean(const Batch& batch, double* out) const override { inner->mean(batch, out); }
  void simulate(const Batch& batch, Rng& rng, double* out) const override {
    inner->simulate(batch, rng, out);
  }
  Family inner;
};

double change_on_merging(const Family& family) {
  const MixedModel model = simulated(family);
  Engine merged(model, true), apart(model, false);
  if (family->traits().sums_rows) REQUIRE(merged.plan.cells.size() < kRows / 10);
  return (merged.log_likelihood(1) - merged.log_likelihood(2)) -
         (apart.log_likelihood(1) - apart.log_likelihood(2));
}

}  // namespace

TEST_CASE("slopes are the derivatives of the values") {
  for (const auto& [name, family] : all_families()) {
    const std::string which = name;
    CAPTURE(which);
    Engine engine(simulated(family), true);
    Surrogate surrogate;
    engine.state.rows.fit(surrogate, engine.chain.free, nullptr);
    const VectorXd x = engine.random_values(1), step = 1e-4 * engine.random_values(2);
    BlockRows& rows = engine.state.rows;
    VectorXd eta, slopes, gradient, with_value, without_value;
    const double rise =
        rows.residual(x + step, surrogate, eta, slopes) - rows.residual(x - step, surrogate, eta, slopes);
    REQUIRE(rows.residual(x, surrogate, eta, slopes) ==
            rows.residual_and_gradient(x, surrogate, &eta, with_value));
    rows.transpose(slopes, gradient);
    rows.residual_and_gradient(x, surrogate, nullptr, without_value);
    REQUIRE(gradient == with_value);
    REQUIRE_NEAR(rise, 2 * gradient.dot(step), 1e-6 * gradient.norm() * step.norm() + 1e-10);
    REQUIRE((gradient - without_value).norm() <= 1e-9 * (1 + gradient.norm()));
  }
}

TEST_CASE("the surrogate has the likelihood's slope where it is fitted, and a factor") {
  for (const auto& [name, family] : all_families()) {
    const std::string which = name;
    CAPTURE(which);
    Engine engine(simulated(family), true);
    const VectorXd x = engine.random_values(1);
    engine.state.predict(x);
    engine.chain.tuning.predictors.move_to(engine.chain.eta, engine.chain.level());
    Surrogate surrogate;
    VectorXd gram, eta, gradient, centre, z = VectorXd::Zero(x.size());
    engine.state.rows.fit(surrogate, engine.chain.free, &gram);
    engine.state.rows.residual_and_gradient(x, surrogate, &eta, gradient);
    REQUIRE(gradient.norm() < 1e-7);
    REQUIRE(std::isfinite(engine.state.factor.factorize(engine.chain, engine.chain.free, gram)));

    // The whitened density and the residual add up to the posterior, only if the Gram matrix is the
    // surrogate's.
    double gaps[2];
    for (const int seed : {0, 1}) {
      const VectorXd at = engine.random_values(seed + 5);
      engine.state.factor.gaussian().whiten(at, nullptr, z);
      engine.state.predict(at);
      gaps[seed] = engine.state.rows.residual(at, surrogate, eta, gradient) - z.squaredNorm() / 2 -
                   engine.state.rows.log_likelihood(engine.chain.free);
      for (TermPrior& prior : engine.state.factor.priors()) {
        prior.hold(at);
        gaps[seed] += prior.form() / 2;
      }
    }
    REQUIRE_NEAR(gaps[0], gaps[1], 1e-7);
  }
}

TEST_CASE("a recentred surrogate is the one fitted at the new centre") {
  for (const auto& [name, family] : all_families()) {
    const std::string which = name;
    CAPTURE(which);
    Engine engine(simulated(family), true);
    BlockRows& rows = engine.state.rows;
    Surrogate moved, fitted;
    VectorXd moved_gram, fitted_gram;
    rows.fit(moved, engine.chain.free, &moved_gram);
    const VectorXd old_centre = rows.centre;
    rows.predict(engine.random_values(1), 1, old_centre, rows.centre);
    rows.fit(fitted, engine.chain.free, &fitted_gram);
    const auto log_marginal = [&](const VectorXd& gram) {
      return engine.state.factor.factorize(engine.chain, engine.chain.free, gram);
    };
    REQUIRE(std::abs(log_marginal(moved_gram) - log_marginal(fitted_gram)) > 1e-3);
    rows.recentre(moved, old_centre, moved_gram);
    REQUIRE(moved.linear.isApprox(fitted.linear, 1e-10));
    REQUIRE_NEAR(log_marginal(moved_gram), log_marginal(fitted_gram), 1e-7);
  }
}

TEST_CASE("a fit at the means, plus the spread's effect, is the fit over the spread") {
  for (const auto& [name, family] : all_families()) {
    const std::string which = name;
    CAPTURE(which);
    Engine engine(simulated(family), true);
    ChainState& chain = engine.chain;
    PredictorSummary::Window window(chain.eta.size());
    for (; window.n_draws < 10; ++window.n_draws) {
      engine.state.predict(engine.random_values(window.n_draws));
      engine.state.rows.for_each_chunk(
          [&](Chunk chunk) { chain.tuning.predictors.add(chunk, chain.eta, 0, window); });
    }
    chain.tuning.predictors.learn(window);
    Surrogate whole, effect, in_parts;
    engine.state.rows.fit(whole, chain.free, nullptr);
    engine.state.rows.measure_spread_effect(effect, chain.free);
    engine.state.rows.fit(in_parts, chain.free, nullptr, &effect);
    REQUIRE(in_parts.weight.isApprox(whole.weight, 1e-7));
    REQUIRE(in_parts.linear.isApprox(whole.linear, 1e-7));
  }
}

TEST_CASE("merged rows have the likelihood of unmerged ones") {
  for (const auto& [name, family] : all_families()) {
    const std::string which = name;
    CAPTURE(which);
    REQUIRE_NEAR(change_on_merging(family), 0, 1e-8);
  }
  REQUIRE(std::abs(change_on_merging(
              std::make_shared<WronglySummed>(Family(Family::poisson).zero_inflated()))) > 1);
}

TEST_CASE("combinations without a meaning are refused") {
  const Family normal = Family::named("gaussian", {{Prior::half_normal(1)}});
  REQUIRE_THROWS_WITH(normal.zero_inflated(), doctest::Contains("counts"));
  REQUIRE_THROWS_WITH(normal.with_hurdle(), doctest::Contains("hurdle"));
  REQUIRE_THROWS_WITH(Family(Family::poisson).with_dispersion(), doctest::Contains("dispersion"));
  REQUIRE_THROWS_WITH(Family::named("occupancy").censored(), doctest::Contains("range"));
  REQUIRE_THROWS_WITH(Family::named("gamma"), doctest::Contains("shape"));
}
