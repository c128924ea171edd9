#pragma once

#include "core/simd/special.hpp"

namespace gibbous::GIBBOUS_ISA {

/// p = 1 - exp(-e^eta), the chance of at least one event at that rate. logit.hpp explains the members.
struct Cloglog {
  GIBBOUS_INLINE static Vec costly(Vec eta) { return exp(min(splat(300), max(splat(-300), eta))); }

  GIBBOUS_INLINE Vec p() const { return eta < -300 ? exp(eta) : bounded_p(); }
  GIBBOUS_INLINE Vec q() const { return exp(-rate); }
  GIBBOUS_INLINE Vec log_p() const { return eta < -300 ? eta : log(bounded_p()); }
  GIBBOUS_INLINE Vec log_q() const { return -rate; }
  GIBBOUS_INLINE Vec rise() const { return rate * q() / bounded_p(); }
  GIBBOUS_INLINE Vec fall() const { return rate; }
  GIBBOUS_INLINE Vec bend_p() const { return rise() * (rise() + rate - 1); }
  GIBBOUS_INLINE Vec bend_q() const { return rate; }

  GIBBOUS_INLINE Vec bounded_p() const { return -expm1(-rate, q()); }

  Vec eta, rate;
};

}  // namespace gibbous::GIBBOUS_ISA
