// Real values, N(eta, sigma^2).
#include "likelihoods/formulas.hpp"

namespace gibbous {
struct GaussianKernels {
  FormulaKernels formulas;
  void (*evaluate_range)(const Batch& batch, double* value, double* slope);
};
GIBBOUS_DECLARE_KERNELS(GaussianKernels, gaussian_kernels)
}  // namespace gibbous

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

struct Gaussian : Formulas {
  static constexpr bool kHasParameter = true;

  GIBBOUS_INLINE Vec score() const { return (y - eta) * (1 / parameter); }

  GIBBOUS_INLINE Vec value() const { return -0.5 * score() * score(); }
  GIBBOUS_INLINE Vec slope() const { return score() * (1 / parameter); }
  GIBBOUS_INLINE Vec weight() const { return (1 / parameter) * (1 / parameter); }
  GIBBOUS_INLINE Vec normaliser() const { return -log_parameter - kLogRootTwoPi; }
  GIBBOUS_INLINE Vec mean() const { return eta; }

  GIBBOUS_INLINE Vec parameter_slope() const { return score() * score() - 1; }
  GIBBOUS_INLINE Vec parameter_weight() const { return splat(2); }
};

/// log(Phi(high) - Phi(low)), with the range reflected to lie mostly below zero, where Phi keeps its digits.
void evaluate_range(const Batch& batch, double* value, double* slope) {
  for (int i = 0; i < batch.n; i += kLanes) {
    const Vec precision = exp(-load(batch.parameter[0] + i)), eta = load(batch.eta[0] + i);
    const auto score = [&](const double* end) {
      return max(splat(-1e9), min(splat(1e9), (load(end + i) - eta) * precision));
    };
    const Vec from = score(batch.y), to = score(batch.upper);
    const Mask reflected = from + to > 0;
    const Vec near = reflected ? -from : to, far = reflected ? -to : from;
    const Probit high{near, Probit::costly(near)}, low{far, Probit::costly(far)};
    const Vec gap = low.log_p() - high.log_p(), ratio = exp(gap),
              share = max(splat(1e-300), -expm1(gap, ratio));
    store(value + i, high.log_p() + log(share));
    store(slope + i, (reflected ? precision : -precision) * (high.rise() - ratio * low.rise()) / share);
  }
}

}  // namespace

const GaussianKernels gaussian_kernels = {kernels_of<Gaussian>, evaluate_range};

}  // namespace gibbous::GIBBOUS_ISA

#else

namespace gibbous {
namespace {

class Gaussian : public FormulaLikelihood {
 public:
  explicit Gaussian(const Prior& sigma)
      : FormulaLikelihood(
            gaussian_kernels().formulas,
            {.support = Support::real, .parameters = {{"sigma", sigma, 0.7}}, .in_units_of_y = true}) {}

  void guess(const Batch& batch, double* const* eta) const override {
    for (int i = 0; i < batch.n; ++i) eta[0][i] = batch.y[i];
  }
  void evaluate_range(const Batch& batch, double* value, double* const* slope) const override {
    gaussian_kernels().evaluate_range(batch, value, slope[0]);
  }

 private:
  double draw(const Row& row, Rng& rng) const override { return row.mean + row.parameter * rng.normal(); }
  Tails tails_at(const Row& row) const override { return normal_tails((row.y - row.mean) / row.parameter); }
};

}  // namespace

Family make_gaussian(const FamilyOptions& options) {
  return std::make_shared<Gaussian>(only_prior(options, "sigma"));
}

}  // namespace gibbous

#endif
