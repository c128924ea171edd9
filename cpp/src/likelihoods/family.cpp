#include "gibbous/likelihoods/family.hpp"

#include <stdexcept>

namespace gibbous {

// Each family's file defines make_NAME.
// clang-format off
#define GIBBOUS_FAMILIES(EACH) \
  EACH(binomial) \
  EACH(neg_binomial_2) \
  EACH(poisson) \
  EACH(beta_binomial) \
  EACH(ordinal) \
  EACH(categorical) \
  EACH(gaussian) \
  EACH(lognormal) \
  EACH(gamma) \
  EACH(occupancy)
// clang-format on

#define GIBBOUS_DECLARE(NAME) Family make_##NAME(const FamilyOptions& options);
GIBBOUS_FAMILIES(GIBBOUS_DECLARE)

Family Family::named(const std::string& name, const FamilyOptions& options) {
#define GIBBOUS_MAKE(NAME) \
  if (name == #NAME) return make_##NAME(options);
  GIBBOUS_FAMILIES(GIBBOUS_MAKE)
  throw std::invalid_argument("unknown family: " + name);
}

Family::Family(Basic basic)
    : Family(named(basic == binomial  ? "binomial"
                   : basic == poisson ? "poisson"
                                      : "neg_binomial_2")) {}

}  // namespace gibbous
