// Counts on a ring of areas over five years: a map that changes, a coefficient that varies, and a smooth.
#include <cmath>
#include <gibbous/gibbous.hpp>
#include <iostream>

int main() {
  const int n_areas = 30, n_years = 5, n_rows = 4 * n_areas * n_years;
  std::vector<gibbous::Edge> edges;
  for (int k = 0; k < n_areas; ++k) edges.push_back({k, (k + 1) % n_areas});
  const gibbous::Graph graph(n_areas, edges);

  gibbous::Rng rng(1);
  std::vector<int> area, year;
  std::vector<double> x, z;
  gibbous::MixedModel model;
  model.family = gibbous::Family::poisson;
  model.y.resize(n_rows);
  for (int row = 0; row < n_rows; ++row) {
    area.push_back(row % n_areas);
    year.push_back(row / n_areas % n_years);
    x.push_back(6.28 * rng.uniform());
    z.push_back(rng.normal());
    const double wave = std::sin(6.28 * area[row] / n_areas);
    model.y[row] = std::round(std::exp(3 + std::sin(x[row]) + wave * (0.1 * (year[row] - 2) + 0.2 * z[row])));
  }
  model.terms = {std::make_shared<gibbous::FixedEffects>("beta", Eigen::MatrixXd::Ones(n_rows, 1))};

  // clang-format off: the manual quotes these lines
  using namespace gibbous;
  const auto map = std::make_shared<ICARField>(graph);
  const auto changing = std::make_shared<Product>(map, std::make_shared<RW1Field>(n_years));
  const Loading cell = crossed(Loading::of(area), Loading::of(year), n_years);
  model.terms.push_back(std::make_shared<FieldTerm>("area:year", changing, cell));
  model.terms.push_back(std::make_shared<FieldTerm>("area_by_z", map, Loading::of(area).times(z)));
  model.terms.push_back(std::make_shared<Smooth>("s_x", x, /*k=*/20, /*slope_sd=*/2.5, Prior::half_cauchy(1)));
  // clang-format on

  Control control;
  control.n_iter = 200;
  control.warmup = 100;
  control.n_chains = 1;
  const Eigen::VectorXd means = PolyaGammaGibbs(model).run(control).values.colwise().mean();
  const auto names = model.parameter_names();
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (k == 0 || names[k].ends_with("sigma")) std::cout << names[k] << " = " << means[k] << '\n';
  }
  return std::abs(means[0] - 3) < 0.15 ? 0 : 1;
}
