// Lets a family's one parameter vary by row: its logarithm is a predictor.
#include <cmath>

#include "likelihoods/wrappers/wrapper.hpp"

namespace gibbous {
namespace {

class Dispersion : public Wrapper {
 public:
  explicit Dispersion(const Family& inner) : Wrapper(inner), own_(add_predictor()) {
    require(traits_.parameters.size() == 1 && !traits_.has_cuts,
            "this family has no parameter of dispersion");
    traits_.parameters.clear();
    traits_.work += kPredictorWork;  // again, since the normaliser now changes with each evaluation
    if (traits_.in_units_of_y) traits_.log_scale_predictor = own_;
    // Counts cannot tell a large size from a larger one.
    if (traits_.support == Support::counts) traits_.levels_off |= 1U << own_;
  }

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    Column unused;
    inner_->evaluate(inside(batch), value, slope);
    if (value != nullptr) inner_->add_normaliser(inside(batch), value);
    inner_->linearise_parameter(inside(batch), slope[own_], unused);
  }
  void add_normaliser(const Batch&, double*) const override {}

  /// A mean and its dispersion are orthogonal, or nearly so.
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    inner_->linearise(inside(batch), slope, weight);
    inner_->linearise_parameter(inside(batch), slope[own_], weight[triangle_index(own_, own_)]);
    for (int k = 0; k < own_; ++k) std::fill_n(weight[triangle_index(own_, k)], batch.n, 0.);
  }

  void guess(const Batch& batch, double* const* eta) const override {
    inner_->guess(batch, eta);
    std::fill_n(eta[own_], batch.n, std::log(inner_->traits().parameters[0].typical));
  }

  void mean(const Batch& batch, double* out) const override { inner_->mean(inside(batch), out); }
  void simulate(const Batch& batch, Rng& rng, double* out) const override {
    inner_->simulate(inside(batch), rng, out);
  }
  void tails(const Batch& batch, double* at_most, double* above) const override {
    inner_->tails(inside(batch), at_most, above);
  }

  void evaluate_range(const Batch& batch, double* value, double* const* slope) const override {
    Columns<kMostPredictors> unused;
    inner_->evaluate_range(inside(batch), value, slope);
    central_difference(inside(batch), &Batch::parameter, 1, 0, slope[own_],
                       [&](const Batch& at, double* out) { inner_->evaluate_range(at, out, unused); });
  }

 private:
  Batch inside(Batch batch) const {
    batch.parameter = batch.eta + own_;
    batch.same_parameters = false;
    return batch;
  }

  int own_;
};

}  // namespace

Family Family::with_dispersion() const { return std::make_shared<Dispersion>(*this); }

}  // namespace gibbous
