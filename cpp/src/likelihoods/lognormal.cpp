// Positive values whose logarithm is N(eta, sigma^2).
#include <cmath>

#include "gibbous/core/vector_math.hpp"
#include "gibbous/likelihoods/family.hpp"
#include "likelihoods/scratch.hpp"

namespace gibbous {
namespace {

/// A batch with the logarithms of another's responses.
struct Logs : Batch {
  explicit Logs(const Batch& batch, bool with_upper = false) : Batch(batch) {
    y = upper = take(batch.y, low);
    if (with_upper) upper = take(batch.upper, high);
  }

  const double* take(const double* from, double* to) const {
    std::copy_n(from, n, to);
    log_in_place(first(to, n));
    return to;
  }

  Column low, high;
};

class Lognormal : public Likelihood {
 public:
  explicit Lognormal(const Family& normal)
      : Likelihood({.support = Support::positive, .parameters = normal->traits().parameters}),
        normal_(normal) {}

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    normal_->evaluate(Logs(batch), value, slope);
  }
  void add_normaliser(const Batch& batch, double* value) const override {
    const Logs logs(batch);
    normal_->add_normaliser(logs, value);
    for (int i = 0; i < batch.n; ++i) value[i] -= logs.y[i];
  }
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    normal_->linearise(Logs(batch), slope, weight);
  }
  void linearise_parameter(const Batch& batch, double* slope, double* weight) const override {
    normal_->linearise_parameter(Logs(batch), slope, weight);
  }
  void guess(const Batch& batch, double* const* eta) const override {
    for (int i = 0; i < batch.n; ++i) eta[0][i] = batch.y[i] > 0 ? std::log(batch.y[i]) : 0;
  }

  void mean(const Batch& batch, double* out) const override {
    for (int i = 0; i < batch.n; ++i) out[i] = 2 * batch.parameter[0][i];
    exp_in_place(first(out, batch.n));
    for (int i = 0; i < batch.n; ++i) out[i] = batch.eta[0][i] + out[i] / 2;
    exp_in_place(first(out, batch.n));
  }
  void simulate(const Batch& batch, Rng& rng, double* out) const override {
    normal_->simulate(batch, rng, out);
    exp_in_place(first(out, batch.n));
  }
  void tails(const Batch& batch, double* at_most, double* above) const override {
    normal_->tails(Logs(batch), at_most, above);
  }
  void evaluate_range(const Batch& batch, double* value, double* const* slope) const override {
    normal_->evaluate_range(Logs(batch, true), value, slope);
  }

 private:
  Family normal_;
};

}  // namespace

Family make_lognormal(const FamilyOptions& options) {
  return std::make_shared<Lognormal>(Family::named("gaussian", options));
}

}  // namespace gibbous
