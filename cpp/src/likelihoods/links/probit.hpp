#pragma once

#include "core/simd/special.hpp"

namespace gibbous::GIBBOUS_ISA {

/// p = P(Z < eta) for a standard normal Z. logit.hpp explains the members.
struct Probit {
  GIBBOUS_INLINE static Vec costly(Vec eta) { return scaled_normal_tail(abs(eta)); }

  GIBBOUS_INLINE Vec p() const { return eta > 0 ? 1 - tail() : tail(); }
  GIBBOUS_INLINE Vec q() const { return eta > 0 ? tail() : 1 - tail(); }
  GIBBOUS_INLINE Vec log_p() const { return eta > 0 ? log1p(-tail()) : log_tail(); }
  GIBBOUS_INLINE Vec log_q() const { return eta > 0 ? log_tail() : log1p(-tail()); }
  GIBBOUS_INLINE Vec rise() const { return eta > 0 ? body_hazard() : tail_hazard(); }
  GIBBOUS_INLINE Vec fall() const { return eta > 0 ? tail_hazard() : body_hazard(); }
  GIBBOUS_INLINE Vec bend_p() const { return rise() * (rise() + eta); }
  GIBBOUS_INLINE Vec bend_q() const { return fall() * (fall() - eta); }

  // The tail is the smaller of p and q, and a hazard is the normal density over one of them.
  GIBBOUS_INLINE Vec tail() const { return scaled_tail * exp(-0.5 * eta * eta); }
  GIBBOUS_INLINE Vec log_tail() const { return log(scaled_tail) - 0.5 * eta * eta; }
  GIBBOUS_INLINE Vec tail_hazard() const { return 1 / (kRootTwoPi * scaled_tail); }
  GIBBOUS_INLINE Vec body_hazard() const { return exp(-0.5 * eta * eta) / (kRootTwoPi * (1 - tail())); }

  Vec eta, scaled_tail;
};

}  // namespace gibbous::GIBBOUS_ISA
