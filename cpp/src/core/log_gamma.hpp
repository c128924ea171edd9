#pragma once

#include <cmath>

// These systems have the function, but their headers hide it.
#if defined(__APPLE__)
extern "C" double lgamma_r(double, int*);
#elif defined(__MINGW32__)
extern "C" double lgamma_r(double, int*) __asm__("__lgamma_r");
#endif

namespace gibbous {

/// std::lgamma, without its write to the global `signgam`, on which threads would race.
inline double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

}  // namespace gibbous
