#include <cmath>

#include "mcmc/columns.hpp"
#include "mcmc/series_kernels.hpp"

namespace gibbous {

Summaries summarise(const DrawsView& draws, std::span<const double> probabilities, Workers& workers) {
  check_draws(draws);
  for (const double probability : probabilities) {
    require(probability >= 0 && probability <= 1, "probabilities must lie in [0, 1], not ", probability);
  }
  Summaries result{Eigen::VectorXd(draws.n_columns), Eigen::VectorXd(draws.n_columns),
                   Eigen::MatrixXd::Constant(std::ssize(probabilities), draws.n_columns, NAN)};
  for_each_column(draws, workers, [&] {
    return [&, statistics = OrderStatistics()](Eigen::Index column, std::span<const double> values) mutable {
      const Moments moments = series_kernels().moments(values.data(), draws.n_rows);
      result.mean[column] = moments.mean;
      result.sd[column] = std::sqrt(moments.squares / static_cast<double>(draws.n_rows - 1));
      if (moments.has_nan || probabilities.empty()) return;
      statistics.reset(values, moments.lowest, moments.highest);
      statistics.quantiles(probabilities, {&result.quantiles(0, column), probabilities.size()});
    };
  });
  return result;
}

Summaries summarise(const DrawsView& draws, const std::vector<double>& probabilities) {
  Workers workers;
  return summarise(draws, probabilities, workers);
}

}  // namespace gibbous
