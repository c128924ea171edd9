#include "gibbous/likelihoods/likelihood.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "gibbous/core/vector_math.hpp"
#include "likelihoods/scratch.hpp"

namespace gibbous {
namespace {

std::optional<Fault> count_fault(const char* column, double value) {
  if (std::isnan(value)) return Fault{column, "not be missing"};
  if (value < 0) return Fault{column, "not be negative"};
  if (value != std::floor(value)) return Fault{column, "hold whole numbers"};
  if (value > 1e15)
    return Fault{column, "be at most 1e15"};  // so that neighbouring counts are distinct doubles
  return std::nullopt;
}

}  // namespace

std::optional<Fault> Likelihood::fault(double y, double, double trials) const {
  if (traits_.support == Support::real || traits_.support == Support::positive) {
    if (!(std::abs(y) <= 1e100)) return Fault{"y", "be finite (below 1e100)"};
    if (traits_.support == Support::positive && y <= 0)
      return Fault{"y",
                   y == 0 ? "be positive, unless a hurdle gives zeros a part of their own" : "be positive"};
    return std::nullopt;
  }
  if (auto found = count_fault("y", y)) return found;
  if (traits_.support == Support::categories && y >= traits_.n_categories)
    return Fault{"y", "be less than the number of categories"};
  if (!traits_.has_trials) return std::nullopt;
  if (auto found = count_fault("trials", trials)) return found;
  if (y > trials) return Fault{"y", "not exceed {trials}"};
  return std::nullopt;
}

void Likelihood::log_density(const Batch& batch, double* value) const {
  Columns<> unused;
  evaluate(batch, value, unused);
  add_normaliser(batch, value);
}

void Likelihood::linearise(const Batch& batch, double* const* slope, double* const* weight) const {
  linearise_by_differences(batch, traits_.n_predictors, slope, weight,
                           [&](const Batch& at, double* const* out) { evaluate(at, nullptr, out); });
}

void Likelihood::linearise_parameter(const Batch& batch, double* slope, double* weight) const {
  central_difference(batch, &Batch::parameter, 1, 0, slope,
                     [&](const Batch& at, double* out) { log_density(at, out); });
  std::fill_n(weight, batch.n, 0.5);
}

void Likelihood::polya_gamma(const Batch&, VectorRng&, double*, double*) const {
  require(false, "this family has no Polya-Gamma weights");
}

void Likelihood::tails(const Batch& batch, double* at_most, double* above) const {
  require(traits_.support == Support::counts || traits_.support == Support::categories,
          "this family has no distribution function");
  const bool bounded = traits_.support == Support::categories;
  const double last = bounded ? traits_.n_categories - 1 : *std::max_element(batch.y, batch.y + batch.n);
  Column count, mass;
  Batch at = batch;
  at.y = at.upper = count;
  std::fill_n(at_most, batch.n, 0.);
  std::fill_n(above, batch.n, 0.);
  for (double k = 0; k <= last; ++k) {
    for (int i = 0; i < batch.n; ++i) count[i] = bounded ? k : std::min(k, batch.y[i]);
    log_density(at, mass);
    exp_in_place(first(mass, batch.n));
    for (int i = 0; i < batch.n; ++i) (k <= batch.y[i] ? at_most : above)[i] += mass[i];
  }
  for (int i = 0; i < batch.n && !bounded; ++i) above[i] = std::max(1 - at_most[i], 0.);
}

}  // namespace gibbous
