#include "mixed/plan/cost.hpp"

#include "mixed/plan/block.hpp"

namespace gibbous {

Cost::Cost(const Block& block, const Likelihood::Traits& traits) {
  const GaussianPattern& pattern = block.pattern;
  const double stride = pattern.stride(), n = block.n_cells, n_predictors = block.n_predictors;
  const auto n_columns = static_cast<double>(block.sparse.columns.size());
  const auto n_products = static_cast<double>(block.sparse.products.size());
  gram = n * (2 + n_predictors * stride * (stride + 8) / 12 + stride / 2 * n_columns + 2 * n_products);
  likelihood = 100 + n * (traits.work + pattern.n_border() / 2. + 3 * n_columns);
  fit = 0.5 * (1 + 2 * (traits.separable ? 1 : n_predictors)) * likelihood;
  solve = pattern.solve_work();
  factor = pattern.factor_work() + static_cast<double>(pattern.system_size()) / 2;
  if (block.separation) {
    solve += block.separation->solve_work();
    factor += block.separation->factor_work(pattern.stride());
  }
  for (const auto& member : block.members)
    factor += member.term->precision_work() + 2 * static_cast<double>(member.slots.size());
}

}  // namespace gibbous
