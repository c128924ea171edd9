// What zero inflation and hurdles share.
#pragma once

#include "gibbous/core/vector_math.hpp"
#include "likelihoods/wrappers/wrapper.hpp"

namespace gibbous {

/// Adds the predictor `own_`, the log odds of a zero that does not come from the inner likelihood.
class ZeroWrapper : public Wrapper {
 protected:
  explicit ZeroWrapper(const Family& inner) : Wrapper(inner), own_(add_predictor()) {
    traits_.levels_off |= 1U << own_;
  }

  /// The inner likelihood at a count of 0.
  struct AtZero {
    AtZero(const Likelihood& inner, Batch batch) {
      static constexpr Column kZeros = {};
      batch.y = batch.upper = kZeros;
      inner.evaluate(batch, value, slope);
    }

    Column value;
    Columns<kMostPredictors> slope;
  };

  /// The probability of such a zero, and one less that.
  struct Chances {
    Chances(int n, const double* log_odds) {
      for (int i = 0; i < n; ++i) zero[i] = log_odds[i], other[i] = -log_odds[i];
      logistic_in_place(first(zero, n));
      logistic_in_place(first(other, n));
    }

    Column zero, other;
  };

  int own_;
};

/// Like Family::zero_inflated(), but a structural zero covers all the rows of a unit.
Family zero_inflated_by_unit(const Family& inner);

}  // namespace gibbous
