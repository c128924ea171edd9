// Positive values with mean exp(eta) and variance mean^2 / shape.
#include "likelihoods/formulas.hpp"

namespace gibbous {

GIBBOUS_DECLARE_KERNELS(FormulaKernels, gamma_kernels)
}

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

struct Gamma : Formulas {
  static constexpr bool kHasParameter = true;

  GIBBOUS_INLINE Vec costly() const { return y * exp(-eta); }

  GIBBOUS_INLINE Vec value() const { return -parameter * (eta + shared); }
  GIBBOUS_INLINE Vec slope() const { return parameter * (shared - 1); }
  GIBBOUS_INLINE Vec weight() const { return parameter * shared; }
  GIBBOUS_INLINE Vec normaliser() const {
    return parameter * log_parameter - log_gamma(parameter) + (parameter - 1) * log(y);
  }
  GIBBOUS_INLINE Vec mean() const { return exp(eta); }

  GIBBOUS_INLINE Vec parameter_slope() const {
    return parameter * (log_parameter + 1 - digamma(parameter) + log(y)) + value();
  }
  /// Near shape^2 trigamma(shape) - shape, the expected information.
  GIBBOUS_INLINE Vec parameter_weight() const { return (parameter + 0.8) / (2 * parameter + 0.8); }
};

}  // namespace

const FormulaKernels gamma_kernels = kernels_of<Gamma>;

}  // namespace gibbous::GIBBOUS_ISA

#else

namespace gibbous {
namespace {

class Gamma : public FormulaLikelihood {
 public:
  explicit Gamma(const Prior& shape)
      : FormulaLikelihood(gamma_kernels(),
                          {.support = Support::positive, .parameters = {{"shape", shape, 2, -0.5}}}) {}

  void guess(const Batch& batch, double* const* eta) const override {
    for (int i = 0; i < batch.n; ++i) eta[0][i] = batch.y[i] > 0 ? std::log(batch.y[i]) : 0;
  }
  void evaluate_range(const Batch& batch, double* value, double* const* slope) const override {
    for (int i = 0; i < batch.n; ++i) {
      const double shape = std::exp(batch.parameter[0][i]), rate = shape * std::exp(-batch.eta[0][i]);
      const LogTails low = log_gamma_tails(shape, batch.y[i] * rate),
                     high = log_gamma_tails(shape, batch.upper[i] * rate);
      const auto [more, less] =
          high.at_most < low.above ? std::pair(high.at_most, low.at_most) : std::pair(low.above, high.above);
      value[i] = more + std::log(-std::expm1(less - more));
      slope[0][i] = std::exp(low.edge - value[i]) - std::exp(high.edge - value[i]);
    }
  }

 private:
  double draw(const Row& row, Rng& rng) const override {
    return std::fmax(row.mean * (rng.gamma(row.parameter) / row.parameter), 1e-300);
  }
  Tails tails_at(const Row& row) const override {
    return gamma_tails(row.parameter, row.y * row.parameter / row.mean);
  }
};

}  // namespace

Family make_gamma(const FamilyOptions& options) {
  return std::make_shared<Gamma>(only_prior(options, "shape"));
}

}  // namespace gibbous

#endif
