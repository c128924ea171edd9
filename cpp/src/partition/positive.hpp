#pragma once

#include "core/checks.hpp"

namespace gibbous {

/// The modules take values up to this size, and scales down to its inverse, so that no score overflows.
inline constexpr double kLargestValue = 1e60;

/// Returns `value`, or throws std::invalid_argument.
inline double checked_positive(double value, const char* name, double largest = kLargestValue) {
  require(value >= 1 / kLargestValue && value <= largest, name, " must be positive (from ", 1 / kLargestValue,
          " to ", largest, "), not ", value);
  return value;
}

}  // namespace gibbous
