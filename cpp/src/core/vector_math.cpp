#include "gibbous/core/vector_math.hpp"

#include "core/vector_math_kernels.hpp"

namespace gibbous {

void exp_in_place(std::span<double> values) { vector_math_kernels().exp(values.data(), std::ssize(values)); }
void logistic_in_place(std::span<double> values) {
  vector_math_kernels().logistic(values.data(), std::ssize(values));
}
void log_in_place(std::span<double> values) { vector_math_kernels().log(values.data(), std::ssize(values)); }
void log1p_in_place(std::span<double> values) {
  vector_math_kernels().log1p(values.data(), std::ssize(values));
}

}  // namespace gibbous
