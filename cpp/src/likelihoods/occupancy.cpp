// Site occupancy (MacKenzie and others 2002). A unit is a site, and its rows are visits. The site is occupied
// with probability logistic(predictor 0), and a visit to it then detects the species with logistic(predictor
// 1). That is a binomial whose structural zeros are whole sites, so this only turns the predictors round.
#include "likelihoods/wrappers/zeros.hpp"

namespace gibbous {
namespace {

/// A batch with the predictors of detection and of absence, in that order.
struct AsZeros : Batch {
  explicit AsZeros(const Batch& batch) : Batch(batch), predictors{batch.eta[1], absence} {
    for (int i = 0; i < n; ++i) absence[i] = -batch.eta[0][i];
    eta = predictors;
  }

  Column absence;
  const double* predictors[2];
};

void negate(double* values, int n) {
  for (int i = 0; i < n; ++i) values[i] = -values[i];
}

class Occupancy : public Likelihood {
 public:
  explicit Occupancy(const Family& zeros) : Likelihood(zeros->traits()), zeros_(zeros) {}

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    double* const turned[] = {slope[1], slope[0]};
    zeros_->evaluate(AsZeros(batch), value, turned);
    negate(slope[0], batch.n);
  }
  void add_normaliser(const Batch& batch, double* value) const override {
    zeros_->add_normaliser(batch, value);
  }
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    double *const slopes[] = {slope[1], slope[0]}, *const weights[] = {weight[2], weight[1], weight[0]};
    zeros_->linearise(AsZeros(batch), slopes, weights);
    negate(slope[0], batch.n);
    negate(weight[1], batch.n);
  }

  void mean(const Batch& batch, double* out) const override { zeros_->mean(AsZeros(batch), out); }
  void simulate(const Batch& batch, Rng& rng, double* out) const override {
    zeros_->simulate(AsZeros(batch), rng, out);
  }
  void tails(const Batch& batch, double* at_most, double* above) const override {
    zeros_->tails(AsZeros(batch), at_most, above);
  }

 private:
  Family zeros_;
};

}  // namespace

Family make_occupancy(const FamilyOptions&) {
  return std::make_shared<Occupancy>(zero_inflated_by_unit(Family::binomial));
}

}  // namespace gibbous
