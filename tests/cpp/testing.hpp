// doctest, and the one assertion that it lacks.
#pragma once

#include <doctest/doctest.h>

#include <cmath>

/// The tolerance is absolute, unlike doctest::Approx's. A NaN fails.
#define REQUIRE_NEAR(found, expected, tolerance) REQUIRE(std::abs((found) - (expected)) <= (tolerance))
