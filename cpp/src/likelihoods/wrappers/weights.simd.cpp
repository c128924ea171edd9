// Weights on rows, by which a weight of 2 is the row twice.
#include "likelihoods/formulas.hpp"

namespace gibbous {
struct WeightKernels {
  void (*weigh)(const Batch& batch, double* const* columns, int n_columns);
};
GIBBOUS_DECLARE_KERNELS(WeightKernels, weight_kernels)
}  // namespace gibbous

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

void weigh(const Batch& batch, double* const* columns, int n_columns) {
  for (int k = 0; k < n_columns; ++k) {
    for (int i = 0; i < batch.n; i += kLanes) {
      const Vec weight = load(batch.weight + i);
      store(columns[k] + i, weight > 0 ? weight * load(columns[k] + i) : Vec{});
    }
  }
}

}  // namespace

const WeightKernels weight_kernels = {weigh};

}  // namespace gibbous::GIBBOUS_ISA

#else

#include "likelihoods/wrappers/weights.hpp"
#include "likelihoods/wrappers/wrapper.hpp"

namespace gibbous {
namespace {

class Weighted : public Wrapper {
 public:
  explicit Weighted(const Family& inner) : Wrapper(inner) {}

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    inner_->evaluate(batch, value, slope);
    weight_kernels().weigh(batch, &value, value != nullptr);
    weight_kernels().weigh(batch, slope, traits_.n_predictors);
  }

  void add_normaliser(const Batch& batch, double* value) const override {
    Column inner = {};
    inner_->add_normaliser(batch, inner);
    for (int i = 0; i < batch.n; ++i) value[i] += batch.weight[i] > 0 ? batch.weight[i] * inner[i] : 0;
  }

  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    inner_->linearise(batch, slope, weight);
    weight_kernels().weigh(batch, slope, traits_.n_predictors);
    weight_kernels().weigh(batch, weight, triangle_index(traits_.n_predictors, 0));
  }
};

}  // namespace

Family weighted(const Family& inner) { return std::make_shared<Weighted>(inner); }

}  // namespace gibbous

#endif
