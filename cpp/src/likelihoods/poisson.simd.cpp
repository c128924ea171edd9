// Counts with mean exp(eta).
#include "likelihoods/formulas.hpp"

namespace gibbous {

GIBBOUS_DECLARE_KERNELS(FormulaKernels, poisson_kernels)
}

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

struct Poisson : Formulas {
  GIBBOUS_INLINE Vec costly() const { return exp(eta); }

  GIBBOUS_INLINE Vec value() const { return y * eta - weight(); }
  GIBBOUS_INLINE Vec slope() const { return y - weight(); }
  GIBBOUS_INLINE Vec weight() const { return trials > 0 ? trials * shared : Vec{}; }
  GIBBOUS_INLINE Vec normaliser() const { return y > 0 ? -log_gamma(y + 1) : Vec{}; }
  GIBBOUS_INLINE Vec mean() const { return shared; }
};

}  // namespace

const FormulaKernels poisson_kernels = kernels_of<Poisson>;

}  // namespace gibbous::GIBBOUS_ISA

#else

namespace gibbous {
namespace {

class Poisson : public FormulaLikelihood {
 public:
  Poisson() : FormulaLikelihood(poisson_kernels(), {.sums_rows = true}) {}

  void guess(const Batch& batch, double* const* eta) const override { guess_log_rate(batch, eta[0]); }

 private:
  double draw(const Row& row, Rng& rng) const override { return draw_poisson(row.mean, rng); }
  Tails tails_at(const Row& row) const override { return gamma_tails(row.y + 1, row.mean).mirrored(); }
};

}  // namespace

Family make_poisson(const FamilyOptions&) { return std::make_shared<Poisson>(); }

}  // namespace gibbous

#endif
