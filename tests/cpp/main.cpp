#include <cfloat>  // after <cmath>, Zig's headers for macOS would leave it empty

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
