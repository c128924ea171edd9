// How a term whose units share effects in clusters joins the mixed-model sampler.
//
// Such a term is laid out as a random intercept: one sparse value per unit, one indexed column from rows to
// units, and independent N(0, hyper[0]^2) values. The sampler gives unit u the value at labels()[u], and
// draws the clusters' values and the hyperparameters together with the fixed effects. States and draws hold
// each unit's own effect, so units are in one cluster exactly when their effects are equal.
#pragma once

#include <span>

#include "gibbous/core/random.hpp"

namespace gibbous {

/// The likelihood of each unit's rows as a function of that unit's effect, with the rest of the model held.
class UnitLikelihood {
 public:
  virtual ~UnitLikelihood() = default;

  /// out[k] is the exact log likelihood at effects[k], up to a constant of the unit's.
  virtual void log_likelihood(int unit, std::span<const double> effects, std::span<double> out) = 0;

  /// Draws Polya-Gamma weights given each unit's effect. Given those, unit u's log likelihood at effect e is
  /// exactly linear[u] e - precision[u] e^2 / 2. False, with nothing done, for a family without them.
  virtual bool draw_gaussian(std::span<const double> unit_effects, std::span<double> precision,
                             std::span<double> linear) = 0;
  /// An approximation of the same form, for any family. It depends on neither labels nor effects, so it can
  /// shape a Metropolis proposal.
  virtual void approximate_gaussian(std::span<double> precision, std::span<double> linear) = 0;
};

/// One chain's assignment of units to clusters.
class Allocation {
 public:
  virtual ~Allocation() = default;

  /// Each unit's cluster. The labels in use are 0, ..., K - 1.
  virtual std::span<const int> labels() const = 0;
  virtual void set_labels(std::span<const int> labels) = 0;

  /// Updates the labels and the clusters' effects, leaving their joint posterior invariant. `effects` has
  /// room for a cluster per unit, and only its first K values matter, before and after. The moves may be
  /// tuned while `warming_up`.
  virtual void update(UnitLikelihood& likelihood, std::span<const double> hyper, std::span<double> effects,
                      bool warming_up, Rng& rng) = 0;

  /// Fills in those of the term's summaries that Term::report cannot know.
  virtual void report(std::span<double> /*summaries*/) const {}
};

}  // namespace gibbous
