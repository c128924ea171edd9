// A link turns a predictor into a probability p, with q = 1 - p. `costly` is the part that is worth a loop of
// its own. `rise` is d log p / d eta and `fall` is -d log q / d eta; the bends are minus the second
// derivatives.
#pragma once

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {

/// p = 1 / (1 + e^-eta)
struct Logit {
  GIBBOUS_INLINE static Vec costly(Vec eta) { return exp(-abs(eta)); }

  GIBBOUS_INLINE Vec p() const { return (eta > 0 ? splat(1) : odds) * (1 / (1 + odds)); }
  GIBBOUS_INLINE Vec q() const { return (eta > 0 ? odds : splat(1)) * (1 / (1 + odds)); }
  GIBBOUS_INLINE Vec log_p() const { return min(Vec{}, eta) - log1p(odds); }
  GIBBOUS_INLINE Vec log_q() const { return -max(Vec{}, eta) - log1p(odds); }
  GIBBOUS_INLINE Vec rise() const { return q(); }
  GIBBOUS_INLINE Vec fall() const { return p(); }
  GIBBOUS_INLINE Vec bend_p() const { return p() * q(); }
  GIBBOUS_INLINE Vec bend_q() const { return bend_p(); }

  Vec eta, odds;  // of the less likely outcome
};

GIBBOUS_INLINE Logit logit_at(Vec eta) { return {eta, Logit::costly(eta)}; }

}  // namespace gibbous::GIBBOUS_ISA
