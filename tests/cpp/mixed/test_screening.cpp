// The incomplete factor against dense algebra, and the sampler that rests on it.
#include <array>
#include <cmath>

#include "gibbous/gibbous.hpp"
#include "mixed/block_state.hpp"
#include "mixed/plan/plan.hpp"
#include "testing.hpp"

using namespace gibbous;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using std::make_shared;
using Terms = std::vector<std::shared_ptr<const Term>>;

namespace {

Rng rng(1);

MatrixXd normals(Eigen::Index rows, Eigen::Index columns) {
  return MatrixXd::NullaryExpr(rows, columns, [] { return rng.normal(); });
}

std::vector<int> cycle(int n_rows, int n_levels) {
  std::vector<int> index(n_rows);
  for (int row = 0; row < n_rows; ++row) index[row] = row % n_levels;
  return index;
}

using Row = std::array<double, 3>;
constexpr Row kSmooth = {1.8, -0.25, -0.15}, kJagged = {1.5, 0.15, 0.1};
constexpr Row kStiff = {61, -40, 10};  // moving its dropped entries to the diagonal makes that negative

/// A field on a ring whose factor keeps one neighbour of the four that each value has: a poor match on
/// purpose.
class RoughRing : public Term {
 public:
  static constexpr int kSize = 9;

  /// `row` is the precision's diagonal, and its entries one and two steps away.
  RoughRing(int n_rows, Row row, double excess_rank = 0)
      : Term("ring"), row_(row), excess_rank_(excess_rank) {
    structure_.n_rows = n_rows;
    structure_.n_sparse = kSize;
    structure_.indexed.push_back({cycle(n_rows, kSize), {}});
    structure_.hyperparameters = {{"sigma", Prior::gamma(8, 8), 1}};
    for (int value = 0; value < kSize; ++value) {
      for (const int step : {0, 1, 2}) {
        const int other = (value + step) % kSize;
        structure_.pattern.push_back({std::max(value, other), std::min(value, other)});
      }
      structure_.screening.order.push_back(value);
      structure_.screening.near.push_back(value + 2 < kSize ? value + 2 : -1);
    }
  }

  double precision(std::span<const double> hyper, std::span<double> entries) const override {
    for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = row_[k % 3] / (hyper[0] * hyper[0]);
    return -2 * (kSize + excess_rank_) * std::log(hyper[0]);
  }

 private:
  Row row_;
  double excess_rank_;
};

MixedModel make_model(Terms terms, Family::Basic family = Family::binomial) {
  const auto n_rows = terms.front()->structure().n_rows;
  MatrixXd X = 0.3 * normals(n_rows, 2);
  X.col(0).setOnes();
  terms.insert(terms.begin(),
               make_shared<FixedEffects>("beta", X, std::vector<std::optional<Normal>>(2, Normal{0, 0.5})));
  MixedModel model;
  model.family = family;
  model.terms = terms;
  model.y = normals(n_rows, 1).cwiseAbs().array().floor().min(3.);
  if (family == Family::binomial) model.trials = VectorXd::Constant(n_rows, 3);
  return model;
}

/// A block's factor under equal weights, beside the Gaussian that it stands for.
struct Factored {
  Factored(const MixedModel& model, bool screened, const VectorXd& hyper)
      : plan(model, false, screened, workers),
        response(model, plan),
        chain(plan, response, Moves::surrogate, Rng(1), workers),
        state(0, chain) {
    REQUIRE((plan.blocks.size() == 1 && plan.blocks[0]->pattern.screened() == screened));
    chain.free.resize(hyper.size());
    for (int j = 0; j < hyper.size(); ++j)
      chain.free[j] = plan.hyperparameters[j].prior.unconstrain(hyper[j]);
    Surrogate surrogate;
    VectorXd gram;
    chain.tuning.predictors.move_to(VectorXd::Zero(plan.cells.size()), 0);
    state.rows.fit(surrogate, chain.free, &gram);
    log_integral = state.factor.factorize(chain, chain.free, gram);
    REQUIRE(std::isfinite(log_integral));
    positions.resize(plan.n_latent);
    for (const auto& member : state.block.members)
      std::ranges::copy(member.positions, positions.begin() + member.first_latent);
  }

  const ConstrainedGaussian& gaussian() const { return state.factor.gaussian(); }
  VectorXd placed(const VectorXd& latent) const {
    VectorXd x = VectorXd::Zero(state.x.size());
    x(positions) = latent;
    return x;
  }

  /// The log of the unnormalised joint density, in two parts: the factor's Gaussian, and what that misses.
  std::pair<double, double> log_density(const VectorXd& latent) const {
    VectorXd z, gradient = VectorXd::Zero(state.x.size());
    gaussian().whiten(placed(latent), nullptr, z);
    return {-z.squaredNorm() / 2, gaussian().add_missed(placed(latent), gradient)};
  }

  VectorXd draw() const {
    VectorXd x;
    gaussian().colour(normals(state.x.size(), 1), x);
    return x(positions);
  }

  Workers workers;
  Plan plan;
  Response response;
  ChainState chain;
  BlockState state;
  double log_integral;
  std::vector<int> positions;
};

Points scatter(int n) {
  return Points::NullaryExpr(n, 2, [] { return rng.uniform(); });
}

std::shared_ptr<const Term> gp(const Points& sites, int n_rows, int n_neighbours) {
  return make_shared<NearestNeighbourGP>("gp", cycle(n_rows, static_cast<int>(sites.rows())), sites,
                                         Covariance::exponential, n_neighbours, Prior::half_normal(1),
                                         Prior::uniform(0.01, 10));
}

/// The largest z score of Geweke's (2004) test, on the moments of the coefficients, sigma and whitened
/// fields.
double largest_z(const Terms& rings, Family::Basic family) {
  constexpr int kBatches = 40, kBatch = 500;
  MixedModel model = make_model(rings, family);
  // Tuning is frozen while the response changes, so counts must stay near those that it was tuned on.
  if (family == Family::poisson) model.offset.setConstant(model.y.size(), -2.5);
  PolyaGammaGibbs sampler(model, Moves::surrogate, 3);
  sampler.warm_up(300);
  const auto respond = [family](double eta) {
    double y = 0;
    if (family == Family::binomial) {
      for (int trial = 0; trial < 3; ++trial) y += rng.uniform() < 1 / (1 + std::exp(-eta));
    } else {
      for (double left = std::exp(eta); (left += std::log(rng.uniform())) > 0;) ++y;
    }
    return y;
  };
  const Eigen::Index n_statistics = 4 + 2 * std::ssize(rings);
  MatrixXd means = MatrixXd::Zero(n_statistics, kBatches);
  for (int step = -200; step < kBatches * kBatch; ++step) {
    sampler.set_response(sampler.linear_predictor().unaryExpr(respond));
    sampler.step();
    if (step < 0) continue;
    const MixedState state = sampler.state();
    const VectorXd beta = sampler.parameters().head(2);
    auto sums = means.col(step / kBatch);
    for (int j = 0; j < 2; ++j) sums[2 * j] += beta[j], sums[2 * j + 1] += beta[j] * beta[j] - 0.25;
    for (int k = 0; k < std::ssize(rings); ++k) {
      const auto& pattern = rings[k]->structure().pattern;
      std::vector<double> entries(pattern.size());
      rings[k]->precision({&state.hyper[k], 1}, entries);
      const double* x = &state.latent[2 + k * RoughRing::kSize];
      sums[4 + 2 * k] += state.hyper[k] - 1;
      sums[5 + 2 * k] -= RoughRing::kSize;
      for (int e = 0; const auto [row, column] : pattern)
        sums[5 + 2 * k] += (row == column ? 1 : 2) * entries[e++] * x[row] * x[column];
    }
  }
  const VectorXd mean = means.rowwise().mean();
  return (mean.array().abs() / (means.colwise() - mean).rowwise().norm().array()).maxCoeff() *
         std::sqrt(kBatches * (kBatches - 1.));
}

}  // namespace

TEST_CASE("the gaussian and what it misses add up to the whole factor") {
  constexpr int kSites = 500, kRows = 700;
  const Points sites = scatter(kSites);
  const Graph path(4, {{0, 1}, {1, 2}, {2, 3}});
  const auto by_site = make_shared<RandomIntercept>("site", cycle(kRows, kSites), kSites);
  const std::vector<Terms> models = {
      {make_shared<RoughRing>(20, kSmooth)},
      {make_shared<RoughRing>(20, kSmooth), make_shared<RoughRing>(20, kJagged),
       make_shared<RandomIntercept>("a", cycle(20, 9), 9)},
      {make_shared<RoughRing>(20, kStiff)},
      {gp(sites, kRows, 6)},
      {gp(sites, kRows, 15), by_site, make_shared<ICAR>("a", cycle(kRows, 4), path)},
      {gp(sites, kRows, 10), gp(sites, kRows, 18), by_site, make_shared<RW1>("t", cycle(kRows, 3), 3)},
  };
  for (const Terms& terms : models) {
    const MixedModel model = make_model(terms);
    const auto n_hypers = std::ssize(Plan(model, false, true, Workers()).hyperparameters);
    const VectorXd hyper = VectorXd::LinSpaced(n_hypers, 0.8, 0.3);
    const Factored whole(model, false, hyper), screened(model, true, hyper);
    std::vector<double> gaps, gaps_without_missed;
    for (int draw = 0; draw < 3; ++draw) {
      const VectorXd x = whole.draw();
      const auto [gaussian, missed] = screened.log_density(x);
      gaps_without_missed.push_back(gaussian - whole.log_density(x).first);
      gaps.push_back(gaps_without_missed.back() + missed);
      REQUIRE_NEAR(gaps.back(), gaps.front(), 1e-7);

      const VectorXd direction = whole.draw() - x;
      VectorXd gradient = VectorXd::Zero(screened.state.x.size());
      screened.gaussian().add_missed(screened.placed(x), gradient);
      REQUIRE_NEAR(screened.log_density(x + direction).second - screened.log_density(x - direction).second,
                   2 * gradient.dot(screened.placed(direction)), 1e-7);
    }
    REQUIRE(std::abs(gaps_without_missed[1] - gaps_without_missed[0]) > 1e-4);
  }
}

TEST_CASE("a gaussian process is matched closely even beside a smooth covariate") {
  constexpr int kSites = 1500;
  const Points sites = scatter(kSites);
  MixedModel model = make_model({gp(sites, kSites, 15)});
  model.terms[0] = make_shared<FixedEffects>("beta", MatrixXd(sites),
                                             std::vector<std::optional<Normal>>(2, Normal{0, 10}));
  REQUIRE(Factored(model, true, Eigen::Vector2d(4, 5)).gaussian().largest_error(rng) < 0.2);
  REQUIRE(Factored(model, false, Eigen::Vector2d(4, 5)).gaussian().largest_error(rng) == 0);
  REQUIRE(Factored(make_model({make_shared<RoughRing>(20, kStiff)}), true, VectorXd::Ones(1))
              .gaussian()
              .largest_error(rng) > 0.6);
}

TEST_CASE("the factor of a gaussian process grows like its sites") {
  const auto size = [](int n_sites, bool screened) {
    const MixedModel model = make_model({gp(scatter(n_sites), n_sites, 15)});
    return static_cast<double>(Plan(model, false, screened, Workers()).blocks[0]->pattern.system_size());
  };
  REQUIRE(size(5000, true) < 12 * size(500, true));
  REQUIRE(size(5000, false) > 12 * size(500, false));
}

TEST_CASE("the sampler is exact on a poor factor") {
  const Terms one = {make_shared<RoughRing>(18, kSmooth)},
              two = {one[0], make_shared<RoughRing>(18, kJagged)};
  REQUIRE(largest_z(one, Family::binomial) < 4.5);
  REQUIRE(largest_z(two, Family::binomial) < 4.5);
  REQUIRE(largest_z(one, Family::poisson) < 4.5);
  REQUIRE(largest_z({make_shared<RoughRing>(18, kSmooth, 1)}, Family::binomial) > 4.5);
}
