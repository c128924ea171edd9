// A likelihood says how probable a row's response is, given its linear predictors and the likelihood's own
// parameters. It is all that the sampler, predictions and model comparison know of a family. A new one is a
// subclass that overrides `evaluate`, `mean` and `simulate`; the other methods make it faster or add
// features.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gibbous/core/prior.hpp"
#include "gibbous/core/random.hpp"
#include "gibbous/likelihoods/batch.hpp"

namespace gibbous {

/// A parameter of a likelihood. It is positive, unless it is a cut.
struct Parameter {
  std::string name;
  Prior prior;
  double typical = 1;  ///< chains start around this value
  /// The power of it that acts like a standard deviation: -0.5 for a size or a shape. Proposals are made on
  /// that scale, on which "no extra noise" is a point and not an endless tail.
  double spread_power = 1;
};

/// A rule that a row breaks: "`column` must `rule`". Braces in the rule mark another column's name.
struct Fault {
  std::string column, rule;
};

/// Likelihoods are immutable, and chains on several threads share them.
class Likelihood {
 public:
  enum class Support {
    counts,      ///< 0, 1, 2, ..., up to the trials if there are any
    categories,  ///< 0, ..., n_categories - 1
    positive,
    real,
  };

  struct Traits {
    Support support = Support::counts;
    int n_categories = 0;
    int n_predictors = 1;
    std::vector<Parameter> parameters = {};

    double work = 14;  ///< rough processor cycles for a row of evaluate(), by which warm-up weighs the moves

    bool has_trials = false;
    bool has_ranges = false;       ///< whether a response may be known only to lie between y and upper
    bool has_units = false;        ///< whether only whole units of rows are independent
    bool has_polya_gamma = false;  ///< whether polya_gamma() works
    /// Whether evaluate() is linear in (y, trials), so that rows with one design can be added into one.
    bool sums_rows = false;
    /// Whether the log likelihood is a sum of one term for each predictor.
    bool separable = false;
    /// Bit k is set if the likelihood levels off as predictor k grows, as under a logit link.
    unsigned levels_off = 0;

    /// Whether the parameters are increasing thresholds, of which only the distances from eta matter.
    bool has_cuts = false;
    /// Whether their priors are on the thresholds at the covariates' means, in place of those at zero.
    bool cuts_at_means = false;

    /// Whether the first predictor and the parameters are in the units of y. The sampler then rescales them.
    bool in_units_of_y = false;
    int log_scale_predictor = -1;  ///< in that case, a predictor that is the logarithm of such a quantity
  };

  virtual ~Likelihood() = default;
  const Traits& traits() const { return traits_; }

  /// What is wrong with a row whose response is not missing. By default that follows from the traits.
  virtual std::optional<Fault> fault(double y, double upper, double trials) const;

  /// Writes each row's log likelihood to value[i], unless `value` is null, and its derivative in predictor k
  /// to slope[k][i]. It may leave out terms without a predictor, if add_normaliser() supplies them.
  virtual void evaluate(const Batch& batch, double* value, double* const* slope) const = 0;
  /// Adds the rest of the log density, which is 0 for a count of 0. It must not read the predictors.
  virtual void add_normaliser(const Batch& /*batch*/, double* /*value*/) const {}

  /// Writes the slopes, and to weight[triangle_index(a, b)][i] roughly minus the second derivatives. They
  /// only shape proposals, and the sampler makes them positive semidefinite. By default they are differences.
  virtual void linearise(const Batch& batch, double* const* slope, double* const* weight) const;
  /// The same for the whole log density in the logarithm of a lone parameter.
  virtual void linearise_parameter(const Batch& batch, double* slope, double* weight) const;
  /// Predictors near each row's data, from which to look for the mode. They start as zeros.
  virtual void guess(const Batch& /*batch*/, double* const* /*eta*/) const {}

  /// Draws a weight for each row, given which its log likelihood is exactly linear * eta - weight * eta^2 / 2
  /// (Polson, Scott and Windle 2013).
  virtual void polya_gamma(const Batch& batch, VectorRng& rng, double* weight, double* linear) const;

  // None of these three reads y, except as the argument of tails().
  /// The expected response, for one trial.
  virtual void mean(const Batch& batch, double* out) const = 0;
  virtual void simulate(const Batch& batch, Rng& rng, double* out) const = 0;
  /// P(Y <= y) and P(Y > y), each accurate when it is small. By default they are sums over counts.
  virtual void tails(const Batch& batch, double* at_most, double* above) const;

  /// Like evaluate(), for the whole log probability that the response lies between y and upper.
  virtual void evaluate_range(const Batch& batch, double* value, double* const* slope) const;

  /// evaluate()'s value with the normaliser.
  void log_density(const Batch& batch, double* value) const;

 protected:
  explicit Likelihood(Traits traits) : traits_(std::move(traits)) {}

  Traits traits_;
};

}  // namespace gibbous
