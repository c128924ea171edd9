// Ordered categories: P(y <= k) = logistic(cut k - eta) (McCullagh 1980).
//
// With l and u the cuts on either side of y, less eta, P(y) = logistic(u) logistic(-l) (1 - e^(l - u)). The
// last factor has no predictor, and is the normaliser.
#include "likelihoods/formulas.hpp"

namespace gibbous {
struct OrdinalKernels {
  /// `value` and `weight` may be null.
  void (*evaluate)(const Batch& batch, int n_cuts, double* value, double* slope, double* weight);
};
GIBBOUS_DECLARE_KERNELS(OrdinalKernels, ordinal_kernels)
}  // namespace gibbous

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

void evaluate(const Batch& batch, int n_cuts, double* value, double* slope, double* weight) {
  constexpr int kVectors = Batch::kMostRows / kLanes;
  Logit lower[kVectors], upper[kVectors];
  for (int i = 0, j = 0; i < batch.n; i += kLanes, ++j) {
    const Vec y = load(batch.y + i), eta = load(batch.eta[0] + i);
    Vec low = splat(-1e300), high = splat(1e300);
    for (int k = 0; k < n_cuts; ++k) {
      const Vec cut = load(batch.parameter[k] + i);
      high = y == splat(k) ? cut : high;
      low = y == splat(k + 1) ? cut : low;
    }
    lower[j] = logit_at(low - eta), upper[j] = logit_at(high - eta);
  }
  for (int i = 0, j = 0; i < batch.n; i += kLanes, ++j) {
    const Logit l = lower[j], u = upper[j];
    store(slope + i, l.p() - u.q());
    if (weight != nullptr) store(weight + i, l.bend_p() + u.bend_p());
    if (value != nullptr)
      store(value + i, min(Vec{}, u.eta) - max(Vec{}, l.eta) - log1p(l.odds + u.odds + l.odds * u.odds));
  }
}

}  // namespace

const OrdinalKernels ordinal_kernels = {evaluate};

}  // namespace gibbous::GIBBOUS_ISA

#else

#include "likelihoods/categories.hpp"

namespace gibbous {
namespace {

class Ordinal : public CategoryLikelihood {
 public:
  explicit Ordinal(const FamilyOptions& options)
      : CategoryLikelihood(options.n_categories), n_cuts_(options.n_categories - 1) {
    require(std::ssize(options.priors) == n_cuts_, "the family needs a prior for each of its ", n_cuts_,
            " cuts");
    for (int k = 1; k <= n_cuts_; ++k) {
      const double even = std::log(k / (n_cuts_ + 1. - k));
      traits_.parameters.push_back({"cut[" + std::to_string(k) + "]", options.priors[k - 1], even});
    }
    traits_.levels_off = 1;
    traits_.has_cuts = true;
    traits_.cuts_at_means = options.cuts_at_means;
  }

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    ordinal_kernels().evaluate(batch, n_cuts_, value, slope[0], nullptr);
  }
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    ordinal_kernels().evaluate(batch, n_cuts_, nullptr, slope[0], weight[0]);
  }
  void add_normaliser(const Batch& batch, double* value) const override {
    for (int i = 0; i < batch.n; ++i) {
      const int k = static_cast<int>(batch.y[i]);
      if (k > 0 && k < n_cuts_)
        value[i] += std::log(-std::expm1(batch.parameter[k - 1][i] - batch.parameter[k][i]));
    }
  }

 private:
  int n_cuts_;
};

}  // namespace

Family make_ordinal(const FamilyOptions& options) { return std::make_shared<Ordinal>(options); }

}  // namespace gibbous

#endif
