// A product that is taken apart, against dense algebra; and a whole model of a smooth and a product.
#include <Eigen/Dense>
#include <cmath>

#include "gibbous/fields/products.hpp"
#include "gibbous/fields/spline.hpp"
#include "gibbous/fields/temporal.hpp"
#include "gibbous/mixed/fixed_effects.hpp"
#include "gibbous/mixed/model.hpp"
#include "linalg/separated_gaussian.hpp"
#include "testing.hpp"

using namespace gibbous;

namespace {

const Graph kMap(6, {{0, 1}, {1, 2}, {0, 2}, {3, 4}});  // two components and an island

/// The largest entry of root' P root - I, with what the factor leaves out given back or not.
double separation_error(bool weights_separate, bool give_back) {
  const Product product(std::make_shared<LerouxField>(kMap, Prior::uniform(0, 1)),
                        std::make_shared<AR1Field>(4, Prior::uniform(-1, 1)), true);
  const FieldStructure& structure = product.structure();
  const int size = structure.size();
  Separation separation(*structure.kronecker, {});
  const GaussianPattern pattern = separation.plan(0, Workers());
  const auto position = [&](int value) { return pattern.position(separation.renumbered(value)); };

  std::vector<double> entries(structure.pattern.size()), gram(size);
  product.precision(std::vector{0.8, 0.6}, entries);
  Eigen::MatrixXd precision = Eigen::MatrixXd::Zero(size, size);
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const int row = position(structure.pattern[k].row), column = position(structure.pattern[k].column);
    precision(row, column) = precision(column, row) = entries[k];
  }
  for (int value = 0; value < size; ++value) {
    gram[position(value)] = weights_separate ? 1 + value / 4 : value * value % 7;
    precision(position(value), position(value)) += gram[position(value)];
  }

  SeparatedGaussian gaussian(pattern, separation);
  gaussian.system().setZero();
  gaussian.add_product(1, entries.data(), gram.data());
  const double log_integral = gaussian.factorize(Workers());
  Eigen::MatrixXd root(size, size), missed(size, size);
  for (int k = 0; k < size; ++k) {
    Eigen::VectorXd x, gradient = Eigen::VectorXd::Zero(pattern.size());
    gaussian.colour(Eigen::VectorXd::Unit(pattern.size(), k), x);
    const double half_form = gaussian.add_missed(x, gradient);
    REQUIRE_NEAR(half_form, gradient.dot(x) / 2, 1e-12);
    root.col(k) = x.head(size);
    missed.col(k) = give_back * gradient.head(size);
  }
  REQUIRE_NEAR(log_integral, std::log(std::abs(root.determinant())), 1e-10);
  return (root.transpose() * (precision * root + missed) - Eigen::MatrixXd::Identity(size, size))
      .cwiseAbs()
      .maxCoeff();
}

}  // namespace

TEST_CASE("a separated factor is exact once what it leaves out is given back") {
  REQUIRE(separation_error(false, true) < 1e-12);
  REQUIRE(separation_error(false, false) > 0.05);
  REQUIRE(separation_error(true, false) < 1e-12);
}

TEST_CASE("a smooth is found beside a product that keeps its constraints") {
  constexpr int kYears = 4, kRows = 240, kKnots = 8;
  std::vector<int> area, year;
  std::vector<double> x;
  MixedModel model;
  model.family = Family::poisson;
  model.y.resize(kRows);
  for (int row = 0; row < kRows; ++row) {
    area.push_back(row % 6);
    year.push_back(row / 6 % kYears);
    x.push_back(row * 77 % kRows / 40.);
    model.y[row] = std::round(std::exp(4 + std::sin(x.back())));
  }
  const auto smooth = std::make_shared<Smooth>("s", x, kKnots, 2.5, Prior::half_cauchy(1));
  const auto field =
      std::make_shared<Product>(std::make_shared<ICARField>(kMap), std::make_shared<RW1Field>(kYears));
  model.terms = {
      std::make_shared<FixedEffects>("beta", Eigen::MatrixXd::Ones(kRows, 1)), smooth,
      std::make_shared<FieldTerm>("area:year", field, crossed(Loading::of(area), Loading::of(year), kYears))};
  Control control;
  control.n_iter = 400, control.warmup = 200, control.n_chains = 1;
  const Eigen::VectorXd means = PolyaGammaGibbs(model).run(control).values.colwise().mean();

  for (const double at : {1.0, 2.5, 4.5}) {
    double curve = means[0];
    for (const auto& [index, weight] : smooth->basis().loading({at}).columns)
      curve += weight[0] * means[2 + index[0]];
    REQUIRE_NEAR(curve, 4 + std::sin(at), 0.05);
  }
  const Eigen::MatrixXd table = means.tail(6 * kYears).reshaped(kYears, 6);
  REQUIRE(table.colwise().sum().norm() < 1e-10);
  REQUIRE(table.leftCols(3).rowwise().sum().norm() < 1e-10);
  REQUIRE(table.col(5).norm() > 1e-6);
}
