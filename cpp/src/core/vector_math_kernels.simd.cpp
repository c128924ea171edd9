#include "core/vector_math_kernels.hpp"

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

GIBBOUS_INLINE Vec logistic(Vec x) { return 1 / (1 + exp(-x)); }
GIBBOUS_INLINE Vec whole_log(Vec x) {
  return x == 0 ? splat(-__builtin_inf()) : x == __builtin_inf() ? x : log(x);
}

template <Vec (*kFunction)(Vec)>
void map(double* values, std::int64_t count) {
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) store(values + i, kFunction(load(values + i)));
  for (; i < count; ++i) values[i] = kFunction(splat(values[i]))[0];
}

}  // namespace

const VectorMathKernels vector_math_kernels = {map<exp>, map<logistic>, map<whole_log>, map<log1p>};

}  // namespace gibbous::GIBBOUS_ISA
