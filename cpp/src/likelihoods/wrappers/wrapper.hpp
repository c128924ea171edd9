#pragma once

#include "core/checks.hpp"
#include "gibbous/likelihoods/family.hpp"
#include "likelihoods/scratch.hpp"

namespace gibbous {

/// A likelihood made from another, which it follows in all that it does not override. Any predictor that it
/// adds comes last, so that the inner one can read the same batch.
class Wrapper : public Likelihood {
 public:
  std::optional<Fault> fault(double y, double upper, double trials) const override {
    return inner_->fault(y, upper, trials);
  }
  void add_normaliser(const Batch& batch, double* value) const override {
    inner_->add_normaliser(batch, value);
  }
  void guess(const Batch& batch, double* const* eta) const override { inner_->guess(batch, eta); }
  void mean(const Batch& batch, double* out) const override { inner_->mean(batch, out); }
  void simulate(const Batch& batch, Rng& rng, double* out) const override {
    inner_->simulate(batch, rng, out);
  }
  void tails(const Batch& batch, double* at_most, double* above) const override {
    inner_->tails(batch, at_most, above);
  }

 protected:
  explicit Wrapper(const Family& inner) : Likelihood(inner->traits()), inner_(inner) {
    traits_.has_polya_gamma = traits_.sums_rows = false;
  }

  /// Returns its number.
  int add_predictor() {
    require(!traits_.has_ranges && !traits_.has_units && traits_.n_predictors < kMostPredictors,
            "this family cannot take a further predictor");
    traits_.separable = false;
    traits_.work += kPredictorWork;
    return traits_.n_predictors++;
  }

  static constexpr int kMostPredictors = 4;
  static constexpr double kPredictorWork = 20;  ///< what each adds to Traits::work

  Family inner_;
};

}  // namespace gibbous
