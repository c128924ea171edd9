#pragma once

#include <cmath>

namespace gibbous {

/// std::lgamma, without its write to the global `signgam`, on which threads would race.
inline double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

}  // namespace gibbous
