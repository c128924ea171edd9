// The kernels of <gibbous/links.hpp>.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace gibbous {

struct LinkKernels {
  using Map = void (*)(double* values, std::int64_t count);
  Map exp;
  Map logistic;
  Map softplus;
  Map log1p;
};

GIBBOUS_DECLARE_KERNELS(LinkKernels, link_kernels)

}  // namespace gibbous
