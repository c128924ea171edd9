#include "gibbous/links.hpp"

#include "glmm/link_kernels.hpp"

namespace gibbous {

void exp_in_place(std::span<double> values) { link_kernels().exp(values.data(), std::ssize(values)); }
void logistic_in_place(std::span<double> values) {
  link_kernels().logistic(values.data(), std::ssize(values));
}
void softplus_in_place(std::span<double> values) {
  link_kernels().softplus(values.data(), std::ssize(values));
}
void log1p_in_place(std::span<double> values) { link_kernels().log1p(values.data(), std::ssize(values)); }

}  // namespace gibbous
