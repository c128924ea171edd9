// Fits a 0/1 model with a random intercept through the C++ interface.
// usage: interface N_ROWS N_COLUMNS < y, group and X's columns as doubles. Prints the CPU seconds and the
// mean of all draws.
#include <cstdio>
#include <ctime>
#include <gibbous/fields/random_effects.hpp>
#include <gibbous/mixed/fixed_effects.hpp>
#include <gibbous/mixed/model.hpp>
#include <string>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Eigen::MatrixXd table(std::stoi(argv[1]), std::stoi(argv[2]));
  if (std::fread(table.data(), sizeof(double) * table.size(), 1, stdin) != 1) return 1;

  const std::clock_t start = std::clock();
  const std::vector<int> group(table.col(1).begin(), table.col(1).end());
  const int n_groups = static_cast<int>(table.col(1).maxCoeff()) + 1;
  gibbous::MixedModel model;
  model.y = table.col(0);
  model.terms = {std::make_shared<gibbous::FixedEffects>("beta", table.rightCols(table.cols() - 2)),
                 std::make_shared<gibbous::RandomIntercept>("group", group, n_groups)};
  gibbous::Control control;
  control.seed = 1;
  const gibbous::MixedDraws draws = gibbous::PolyaGammaGibbs(model).run(control);
  std::printf("%g %.17g\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, draws.values.mean());
}
