// Successes in a known number of trials.
#include "likelihoods/formulas.hpp"

namespace gibbous {

GIBBOUS_DECLARE_KERNELS(LinkedKernels, binomial_kernels)
}

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

template <class Link>
struct Binomial : Formulas {
  GIBBOUS_INLINE Vec costly() const { return Link::costly(eta); }
  GIBBOUS_INLINE Link link() const { return {eta, shared}; }

  GIBBOUS_INLINE Vec value() const { return y * link().log_p() + (trials - y) * link().log_q(); }
  GIBBOUS_INLINE Vec slope() const { return y * link().rise() - (trials - y) * link().fall(); }
  GIBBOUS_INLINE Vec weight() const { return y * link().bend_p() + (trials - y) * link().bend_q(); }
  GIBBOUS_INLINE Vec normaliser() const { return log_choose(trials, y); }
  GIBBOUS_INLINE Vec mean() const { return link().p(); }
};

}  // namespace

const LinkedKernels binomial_kernels = linked_kernels_of<Binomial>;

}  // namespace gibbous::GIBBOUS_ISA

#else

namespace gibbous {
namespace {

class Binomial : public FormulaLikelihood {
 public:
  explicit Binomial(const std::string& link)
      : FormulaLikelihood(
            with_link(binomial_kernels(), link),
            {.has_trials = true, .has_polya_gamma = link == "logit", .sums_rows = true, .levels_off = 1}),
        link_(link) {}

  void guess(const Batch& batch, double* const* eta) const override {
    guess_probability(batch, link_, eta[0]);
  }
  void polya_gamma(const Batch& batch, VectorRng& rng, double* weight, double* linear) const override {
    draw_logistic_weights(batch.n, batch.y, batch.trials, batch.eta[0], 0, rng, weight, linear);
  }

 private:
  double draw(const Row& row, Rng& rng) const override { return draw_binomial(row.trials, row.mean, rng); }
  Tails tails_at(const Row& row) const override {
    if (row.y >= row.trials) return {1, 0};
    return beta_tails(row.trials - row.y, row.y + 1, 1 - row.mean, row.mean);
  }

  std::string link_;
};

}  // namespace

Family make_binomial(const FamilyOptions& options) { return std::make_shared<Binomial>(options.link); }

}  // namespace gibbous

#endif
