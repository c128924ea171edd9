// A binomial whose probability is Beta(m phi, (1 - m) phi) in each row, with m the inverse link of eta.
#include "likelihoods/formulas.hpp"

namespace gibbous {

GIBBOUS_DECLARE_KERNELS(LinkedKernels, beta_binomial_kernels)
}

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

template <class Link>
struct BetaBinomial : Formulas {
  static constexpr bool kHasParameter = true;

  GIBBOUS_INLINE Vec costly() const { return Link::costly(eta); }
  GIBBOUS_INLINE Link link() const { return {eta, shared}; }
  GIBBOUS_INLINE Vec a() const { return max(splat(1e-150), parameter * link().p()); }
  GIBBOUS_INLINE Vec b() const { return max(splat(1e-150), parameter * link().q()); }
  // The derivatives of value() in log a and log b.
  GIBBOUS_INLINE Vec by_a() const { return a() * log_rising_slope(a(), y); }
  GIBBOUS_INLINE Vec by_b() const { return b() * log_rising_slope(b(), trials - y); }

  GIBBOUS_INLINE Vec value() const {
    return log_rising(a(), y) + log_rising(b(), trials - y) - log_rising(parameter, trials);
  }
  GIBBOUS_INLINE Vec slope() const { return by_a() * link().rise() - by_b() * link().fall(); }
  /// That of a binomial with the same mean and variance. A lone trial is the least that a row is worth.
  GIBBOUS_INLINE Vec weight() const {
    return trials * link().rise() * link().fall() * (parameter + 1) / (parameter + max(trials, splat(1)));
  }
  GIBBOUS_INLINE Vec normaliser() const { return log_choose(trials, y); }
  GIBBOUS_INLINE Vec mean() const { return link().p(); }

  GIBBOUS_INLINE Vec parameter_slope() const {
    return by_a() + by_b() - parameter * log_rising_slope(parameter, trials);
  }
  /// That of a normal variable with the same variance.
  GIBBOUS_INLINE Vec parameter_weight() const {
    const Vec change = (trials - 1) * parameter / ((parameter + trials) * (parameter + 1));
    return 0.5 * change * change;
  }
};

}  // namespace

const LinkedKernels beta_binomial_kernels = linked_kernels_of<BetaBinomial>;

}  // namespace gibbous::GIBBOUS_ISA

#else

#include "core/log_gamma.hpp"

namespace gibbous {
namespace {

class BetaBinomial : public FormulaLikelihood {
 public:
  BetaBinomial(const std::string& link, const Prior& phi)
      : FormulaLikelihood(
            with_link(beta_binomial_kernels(), link),
            {.parameters = {{"phi", phi, 10, -0.5}}, .work = 60, .has_trials = true, .levels_off = 1}),
        link_(link) {}

  void guess(const Batch& batch, double* const* eta) const override {
    guess_probability(batch, link_, eta[0]);
  }

 private:
  double draw(const Row& row, Rng& rng) const override {
    const double p = draw_beta(row.mean * row.parameter, (1 - row.mean) * row.parameter, rng);
    return draw_binomial(row.trials, p, rng);
  }
  /// Sums the probabilities, each from the one before it.
  Tails tails_at(const Row& row) const override {
    const double n = row.trials, a = std::fmax(row.mean * row.parameter, 1e-150),
                 b = std::fmax((1 - row.mean) * row.parameter, 1e-150);
    double log_mass = log_gamma(b + n) - log_gamma(b) - (log_gamma(a + b + n) - log_gamma(a + b));
    Tails sums{0, 0};
    for (double k = 0; k <= n; ++k) {
      (k <= row.y ? sums.at_most : sums.above) += std::exp(log_mass);
      log_mass += std::log((n - k) * (a + k) / ((k + 1) * (b + (n - k - 1))));
    }
    return sums;
  }

  std::string link_;
};

}  // namespace

Family make_beta_binomial(const FamilyOptions& options) {
  return std::make_shared<BetaBinomial>(options.link, only_prior(options, "phi"));
}

}  // namespace gibbous

#endif
