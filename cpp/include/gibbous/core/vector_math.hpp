// Vectorised functions for predictions and pointwise likelihoods. Each replaces every value by its image.
#pragma once

#include <span>

namespace gibbous {

/// 0 below -708, and infinity above 709.
void exp_in_place(std::span<double> values);
void logistic_in_place(std::span<double> values);
/// For x >= 0, infinity included.
void log_in_place(std::span<double> values);
/// For finite x > -1.
void log1p_in_place(std::span<double> values);

}  // namespace gibbous
