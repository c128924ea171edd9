// Counts with mean exp(eta) and variance mean + mean^2 / r: y successes, each with odds mean / r, before the
// r-th failure.
#include "likelihoods/formulas.hpp"

namespace gibbous {

GIBBOUS_DECLARE_KERNELS(FormulaKernels, negative_binomial_kernels)
}

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

struct NegativeBinomial : Formulas {
  static constexpr bool kHasParameter = true;

  GIBBOUS_INLINE Vec costly() const { return Logit::costly(eta - log_parameter); }
  GIBBOUS_INLINE Logit link() const { return {eta - log_parameter, shared}; }
  GIBBOUS_INLINE Vec failures() const { return trials * parameter; }

  GIBBOUS_INLINE Vec value() const { return y * link().log_p() + failures() * link().log_q(); }
  GIBBOUS_INLINE Vec slope() const { return y * link().q() - failures() * link().p(); }
  GIBBOUS_INLINE Vec weight() const { return (y + failures()) * link().bend_p(); }
  /// log Gamma(y + r) - log Gamma(r) - log y!, in which the larger of r and y + 1 is cancelled exactly.
  GIBBOUS_INLINE Vec normaliser() const {
    const Vec smaller = min(parameter, y + 1);
    return y > 0 ? log_rising(max(parameter, y + 1), smaller - 1) - log_gamma(smaller) : Vec{};
  }
  GIBBOUS_INLINE Vec mean() const { return exp(eta); }

  GIBBOUS_INLINE Vec parameter_slope() const {
    return parameter * (link().log_q() + log_rising_slope(parameter, y)) - slope();
  }
  /// The expected information is a power series in p. This has its first term, and about its value at p = 1.
  GIBBOUS_INLINE Vec parameter_weight() const {
    const Vec r = parameter, p = link().p();
    return p * p * r * (r + 1.6) / (2 * (r + 1) * (r + 1.6 * link().q()));
  }
};

}  // namespace

const FormulaKernels negative_binomial_kernels = kernels_of<NegativeBinomial>;

}  // namespace gibbous::GIBBOUS_ISA

#else

namespace gibbous {
namespace {

class NegativeBinomial : public FormulaLikelihood {
 public:
  explicit NegativeBinomial(const Prior& r)
      : FormulaLikelihood(negative_binomial_kernels(),
                          {.parameters = {{"r", r, 5, -0.5}}, .has_polya_gamma = true, .sums_rows = true}) {}

  void guess(const Batch& batch, double* const* eta) const override { guess_log_rate(batch, eta[0]); }
  void polya_gamma(const Batch& batch, VectorRng& rng, double* weight, double* linear) const override {
    const double log_r = batch.parameter[0][0], r = std::exp(log_r);
    double shape[Batch::kMostRows];
    for (int i = 0; i < batch.n; ++i) shape[i] = batch.y[i] + r * batch.trials[i];
    draw_logistic_weights(batch.n, batch.y, shape, batch.eta[0], log_r, rng, weight, linear);
  }

 private:
  double draw(const Row& row, Rng& rng) const override {
    return draw_poisson(std::fmin(row.mean, 1e300) * (rng.gamma(row.parameter) / row.parameter), rng);
  }
  Tails tails_at(const Row& row) const override {
    const double r = row.parameter;
    return beta_tails(r, row.y + 1, 1 / (1 + row.mean / r), 1 / (1 + r / row.mean));
  }
};

}  // namespace

Family make_neg_binomial_2(const FamilyOptions& options) {
  return std::make_shared<NegativeBinomial>(options.priors.empty()
                                                ? Prior::exponential(1).on_power(-0.5).truncated(0, 1e8)
                                                : only_prior(options, "r"));
}

}  // namespace gibbous

#endif
