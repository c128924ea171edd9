// Unordered categories. Category k > 0 has odds exp(predictor k - 1) against category 0.
#include "likelihoods/formulas.hpp"

namespace gibbous {
struct CategoricalKernels {
  /// `value` and `weight` may be null.
  void (*evaluate)(const Batch& batch, int n_predictors, double* value, double* const* slope,
                   double* const* weight);
};
GIBBOUS_DECLARE_KERNELS(CategoricalKernels, categorical_kernels)
}  // namespace gibbous

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

void evaluate(const Batch& batch, int n_predictors, double* value, double* const* slope,
              double* const* weight) {
  for (int i = 0; i < batch.n; i += kLanes) {
    const Vec y = load(batch.y + i);
    Vec top{}, chosen{}, p[Batch::kMostInputs];
    for (int k = 0; k < n_predictors; ++k) top = max(top, load(batch.eta[k] + i));
    Vec total = exp(-top);
    for (int k = 0; k < n_predictors; ++k) {
      const Vec eta = load(batch.eta[k] + i);
      chosen = y == splat(k + 1) ? eta : chosen;
      total += p[k] = exp(eta - top);
    }
    if (value != nullptr) store(value + i, chosen - top - log(total));
    for (int k = 0; k < n_predictors; ++k) {
      p[k] *= 1 / total;
      store(slope[k] + i, (y == splat(k + 1) ? splat(1) : Vec{}) - p[k]);
      for (int j = 0; j <= k && weight != nullptr; ++j)
        store(weight[triangle_index(k, j)] + i, p[k] * (splat(j == k) - p[j]));
    }
  }
}

}  // namespace

const CategoricalKernels categorical_kernels = {evaluate};

}  // namespace gibbous::GIBBOUS_ISA

#else

#include "likelihoods/categories.hpp"

namespace gibbous {
namespace {

class Categorical : public CategoryLikelihood {
 public:
  explicit Categorical(int n_categories) : CategoryLikelihood(n_categories) {
    traits_.n_predictors = n_categories - 1;
    traits_.work = 8 * n_categories;
    traits_.levels_off = (1U << traits_.n_predictors) - 1;
  }

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    categorical_kernels().evaluate(batch, traits_.n_predictors, value, slope, nullptr);
  }
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    categorical_kernels().evaluate(batch, traits_.n_predictors, nullptr, slope, weight);
  }
};

}  // namespace

Family make_categorical(const FamilyOptions& options) {
  return std::make_shared<Categorical>(options.n_categories);
}

}  // namespace gibbous

#endif
