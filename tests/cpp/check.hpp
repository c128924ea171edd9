// The earlier spelling of doctest's macros.
#pragma once

#include "testing.hpp"

#undef CHECK
#undef CHECK_THROWS
#define TEST(name) TEST_CASE(#name)
#define CHECK(...) REQUIRE(static_cast<bool>(__VA_ARGS__))
#define CHECK_NEAR REQUIRE_NEAR
#define CHECK_THROWS(expression, part) REQUIRE_THROWS_WITH(expression, doctest::Contains(part))
