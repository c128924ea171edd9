// What families with one predictor and at most one parameter share.
//
// A *.simd.cpp file in this folder is compiled once for each instruction set, with GIBBOUS_ISA defined, and
// once more without. So one file holds both a family's formulas on vectors and its class. The formulas are a
// struct derived from `Formulas`, from which `kernels_of` makes the loops that `FormulaLikelihood` calls.
#pragma once

#include "core/simd/dispatch.hpp"
#include "gibbous/likelihoods/batch.hpp"

namespace gibbous {

struct FormulaKernels {
  void (*evaluate)(const Batch& batch, double* value, double* slope);
  void (*linearise)(const Batch& batch, double* slope, double* weight);
  void (*linearise_parameter)(const Batch& batch, double* slope, double* weight);
  void (*add_normaliser)(const Batch& batch, double* value);
  void (*mean)(const Batch& batch, double* out);
};

struct LinkedKernels {
  FormulaKernels logit, probit, cloglog;
};

}  // namespace gibbous

#ifdef GIBBOUS_ISA

#include "core/simd/special.hpp"
#include "likelihoods/links/cloglog.hpp"
#include "likelihoods/links/logit.hpp"
#include "likelihoods/links/probit.hpp"

namespace gibbous::GIBBOUS_ISA {

/// One vector of rows. A family adds value(), slope(), weight(), normaliser() and mean(), as Likelihood
/// describes them, and may replace what is here.
struct Formulas {
  static constexpr bool kHasParameter = false;

  /// A result that several formulas share, which they find in `shared`. It is computed in a loop of its own:
  /// a short chain of dependent instructions lets the processor overlap more rows.
  GIBBOUS_INLINE Vec costly() const { return Vec{}; }
  GIBBOUS_INLINE Vec parameter_slope() const { return Vec{}; }
  GIBBOUS_INLINE Vec parameter_weight() const { return Vec{}; }

  Vec y, trials, eta, log_parameter, parameter, shared;
};

/// Calls visit(i, formulas) on each vector of rows.
template <class Own, bool kReadsPredictor = true, class Visit>
GIBBOUS_INLINE void for_each_vector(const Batch& batch, Visit visit) {
  constexpr double kLargestLog = 65;  // keeps the parameter below 1e30, as the special functions need
  const int n = batch.n;
  const double *y = batch.y, *trials = batch.trials, *eta = kReadsPredictor ? batch.eta[0] : y;
  const auto run = [&](auto log_parameter_at) __attribute__((always_inline)) {
    const auto at = [&](int i, Vec shared) __attribute__((always_inline)) {
      const Vec log_parameter = max(splat(-kLargestLog), min(splat(kLargestLog), log_parameter_at(i)));
      return Own{{load(y + i), load(trials + i), load(eta + i), log_parameter, exp(log_parameter), shared}};
    };
    Vec shared[Batch::kMostRows / kLanes];
    for (int i = 0, k = 0; i < n; i += kLanes, ++k) {
      prefetch(y + i, n), prefetch(trials + i, n);
      shared[k] = kReadsPredictor ? at(i, Vec{}).costly() : Vec{};
    }
    for (int i = 0, k = 0; i < n; i += kLanes, ++k) visit(i, at(i, shared[k]));
  };
  if constexpr (Own::kHasParameter) {
    const double* logs = batch.parameter[0];
    if (!batch.same_parameters) return run([logs](int i) { return load(logs + i); });
    run([only = splat(logs[0])](int) { return only; });
  } else {
    run([](int) { return Vec{}; });
  }
}

#define GIBBOUS_EACH (int i, const Own& rows) __attribute__((always_inline))

template <class Own>
constexpr FormulaKernels kernels_of = {
    [](const Batch& batch, double* value, double* slope) {
      if (value == nullptr)
        return for_each_vector<Own>(batch, [=] GIBBOUS_EACH { store(slope + i, rows.slope()); });
      for_each_vector<Own>(
          batch, [=] GIBBOUS_EACH { store(value + i, rows.value()), store(slope + i, rows.slope()); });
    },
    [](const Batch& batch, double* slope, double* weight) {
      for_each_vector<Own>(
          batch, [=] GIBBOUS_EACH { store(slope + i, rows.slope()), store(weight + i, rows.weight()); });
    },
    [](const Batch& batch, double* slope, double* weight) {
      for_each_vector<Own>(batch, [=] GIBBOUS_EACH {
        store(slope + i, rows.parameter_slope()), store(weight + i, rows.parameter_weight());
      });
    },
    [](const Batch& batch, double* value) {
      for_each_vector<Own, false>(
          batch, [=] GIBBOUS_EACH { store(value + i, load(value + i) + rows.normaliser()); });
    },
    [](const Batch& batch, double* out) {
      for_each_vector<Own>(batch, [=] GIBBOUS_EACH { store(out + i, rows.mean()); });
    }};

#undef GIBBOUS_EACH

template <template <class> class Own>
constexpr LinkedKernels linked_kernels_of = {kernels_of<Own<Logit>>, kernels_of<Own<Probit>>,
                                             kernels_of<Own<Cloglog>>};

/// The logarithm of the binomial coefficient.
GIBBOUS_INLINE Vec log_choose(Vec n, Vec k) {
  const Vec fewer = min(k, n - k);
  if (true_lanes(fewer > 0) == 0) return Vec{};
  return fewer > 0 ? log_rising(n - fewer + 1, fewer) - log_gamma(fewer + 1) : Vec{};
}

}  // namespace gibbous::GIBBOUS_ISA

#else

#include <cmath>

#include "core/checks.hpp"
#include "gibbous/likelihoods/family.hpp"
#include "likelihoods/distributions.hpp"

namespace gibbous {

class FormulaLikelihood : public Likelihood {
 public:
  void evaluate(const Batch& batch, double* value, double* const* slope) const final {
    kernels_.evaluate(batch, value, slope[0]);
  }
  void add_normaliser(const Batch& batch, double* value) const final {
    kernels_.add_normaliser(batch, value);
  }
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const final {
    kernels_.linearise(batch, slope[0], weight[0]);
  }
  void linearise_parameter(const Batch& batch, double* slope, double* weight) const final {
    kernels_.linearise_parameter(batch, slope, weight);
  }
  void mean(const Batch& batch, double* out) const final { kernels_.mean(batch, out); }

  void simulate(const Batch& batch, Rng& rng, double* out) const final {
    mean(batch, out);
    for (int i = 0; i < batch.n; ++i) out[i] = draw(row_of(batch, i, out[i]), rng);
  }
  void tails(const Batch& batch, double* at_most, double* above) const final {
    mean(batch, above);
    for (int i = 0; i < batch.n; ++i) {
      const Tails both = tails_at(row_of(batch, i, above[i]));
      at_most[i] = both.at_most, above[i] = both.above;
    }
  }

 protected:
  FormulaLikelihood(const FormulaKernels& kernels, Traits traits)
      : Likelihood(std::move(traits)), kernels_(kernels) {}

  struct Row {
    double y, trials, eta, mean, parameter;
  };
  virtual double draw(const Row& row, Rng& rng) const = 0;
  /// y is finite and not below the support.
  virtual Tails tails_at(const Row& row) const = 0;

  /// Likelihood::guess() for a logarithmic link, and next for one to a probability.
  static void guess_log_rate(const Batch& batch, double* eta) {
    for (int i = 0; i < batch.n; ++i)
      eta[i] = std::log((batch.y[i] + 0.5) / (batch.trials[i] > 0 ? batch.trials[i] : 1));
  }
  /// The probit comes from the log odds by a rough fit, which is all that a start needs.
  static void guess_probability(const Batch& batch, const std::string& link, double* eta) {
    for (int i = 0; i < batch.n; ++i) {
      const double odds = (batch.y[i] + 0.5) / (batch.trials[i] - batch.y[i] + 0.5),
                   log_odds = std::log(odds);
      eta[i] = link == "logit"     ? log_odds
               : link == "cloglog" ? std::log(std::log1p(odds))
                                   : log_odds / std::sqrt(2.6 + 0.43 * std::abs(log_odds));
    }
  }

  static const FormulaKernels& with_link(const LinkedKernels& kernels, const std::string& link) {
    require(link == "logit" || link == "probit" || link == "cloglog",
            "link must be logit, probit or cloglog, not ", link);
    return link == "logit" ? kernels.logit : link == "probit" ? kernels.probit : kernels.cloglog;
  }

 private:
  Row row_of(const Batch& batch, int i, double mean) const {
    const double parameter = traits_.parameters.empty() ? 1 : std::exp(batch.parameter[0][i]);
    return {batch.y[i], batch.trials[i], batch.eta[0][i], mean, parameter};
  }

  const FormulaKernels& kernels_;
};

inline const Prior& only_prior(const FamilyOptions& options, const char* parameter) {
  require(options.priors.size() == 1, "the family needs one prior, for ", parameter);
  return options.priors[0];
}

}  // namespace gibbous

#endif
