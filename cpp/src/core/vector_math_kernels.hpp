// The kernels of <gibbous/core/vector_math.hpp>.
#pragma once

#include <cstdint>

#include "core/simd/dispatch.hpp"

namespace gibbous {

struct VectorMathKernels {
  using Map = void (*)(double* values, std::int64_t count);
  Map exp;
  Map logistic;
  Map log;
  Map log1p;
};

GIBBOUS_DECLARE_KERNELS(VectorMathKernels, vector_math_kernels)

}  // namespace gibbous
