#pragma once

#include "core/checks.hpp"
#include "gibbous/core/vector_math.hpp"
#include "likelihoods/scratch.hpp"

namespace gibbous {

/// A likelihood over the categories 0, ..., n - 1. Its mean is the expected number of the category.
class CategoryLikelihood : public Likelihood {
 public:
  void mean(const Batch& batch, double* out) const final {
    std::fill_n(out, batch.n, 0.);
    for_each_category(batch, [&](int k, const double* p) {
      for (int i = 0; i < batch.n; ++i) out[i] += k * p[i];
    });
  }

  void simulate(const Batch& batch, Rng& rng, double* out) const final {
    Column left;
    for (int i = 0; i < batch.n; ++i) left[i] = rng.uniform();
    for_each_category(batch, [&](int k, const double* p) {
      for (int i = 0; i < batch.n; ++i) {
        if (left[i] > 0) out[i] = k;
        left[i] -= p[i];
      }
    });
  }

 protected:
  explicit CategoryLikelihood(int n_categories)
      : Likelihood({.support = Support::categories, .n_categories = n_categories}) {
    require(n_categories >= 2 && n_categories <= Batch::kMostInputs, "the response must have 2 to ",
            Batch::kMostInputs, " categories, not ", n_categories);
  }

 private:
  /// Calls visit(k, each row's probability of category k).
  template <class Visit>
  void for_each_category(const Batch& batch, Visit&& visit) const {
    Column category, p;
    Batch at = batch;
    at.y = at.upper = category;
    for (int k = 0; k < traits_.n_categories; ++k) {
      std::fill_n(category, batch.n, k);
      log_density(at, p);
      exp_in_place(first(p, batch.n));
      visit(k, p);
    }
  }
};

}  // namespace gibbous
