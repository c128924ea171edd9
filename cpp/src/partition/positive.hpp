// The sizes of number that the modules and processes can work with.
#pragma once

#include "core/checks.hpp"

namespace gibbous {

/// The modules take values up to this size, and scales down to its inverse, so that no score overflows.
inline constexpr double kLargestValue = 1e60;
/// Beyond this shape, differences of lgamma lose their digits.
inline constexpr double kLargestShape = 1e9;
/// A sum that subtraction has left this far below its peak is counted afresh, as after an outlier has gone.
inline constexpr double kMostCancellation = 1e4;

/// Returns `value`, or throws std::invalid_argument.
inline double checked_positive(double value, const char* name, double largest = kLargestValue) {
  require(value >= 1 / kLargestValue && value <= largest, name, " must be positive (from ", 1 / kLargestValue,
          " to ", largest, "), not ", value);
  return value;
}

}  // namespace gibbous
