#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <vector>

#include "gibbous/likelihoods/likelihood.hpp"

namespace gibbous {

struct FamilyOptions {
  /// One for each of the family's own parameters. Only the negative binomial's r has a default.
  std::vector<Prior> priors = {};
  std::string link = "logit";  ///< of a binomial or beta-binomial: also "probit" or "cloglog"
  int n_categories = 0;        ///< of an ordinal or categorical response
  bool cuts_at_means = false;  ///< see Likelihood::Traits
};

/// A shared Likelihood: one of the library's, or your own.
class Family {
 public:
  enum Basic { binomial, neg_binomial_2, poisson };
  Family(Basic basic = binomial);

  /// Those three, "beta_binomial", "ordinal", "categorical", "gaussian", "lognormal", "gamma" or "occupancy".
  static Family named(const std::string& name, const FamilyOptions& options = {});

  template <std::derived_from<Likelihood> Own>
  Family(std::shared_ptr<Own> likelihood) : likelihood_(std::move(likelihood)) {}

  // Each of the first three adds a predictor. Apply them in this order.
  /// The logarithm of the family's one parameter is a predictor.
  Family with_dispersion() const;
  /// With probability logistic(a predictor) the response is 0, and otherwise it follows the family.
  Family zero_inflated() const;
  /// With that probability it is 0, and otherwise it follows the family given y > 0.
  Family with_hurdle() const;
  /// A response may be known only to lie in a range; see Observations::upper.
  Family censored() const;

  const Likelihood& operator*() const { return *likelihood_; }
  const Likelihood* operator->() const { return likelihood_.get(); }

 private:
  std::shared_ptr<const Likelihood> likelihood_;
};

}  // namespace gibbous
