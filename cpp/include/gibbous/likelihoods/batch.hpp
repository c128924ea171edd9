#pragma once

namespace gibbous {

/// Some rows of data with values of their predictors and parameters: what a Likelihood works on. Each array
/// has `n` entries. Rows without trials are padding or missing, and whatever is computed for them is ignored.
struct Batch {
  static constexpr int kMostRows = 256;
  static constexpr int kMostInputs = 32;  ///< of predictors, and of parameters

  int n;                    ///< a multiple of 8
  const double* y;          ///< the response, or the lower end of its range
  const double* upper;      ///< the upper end of its range; equal to y where that is known exactly
  const double* trials;     ///< 1 in a family that has none
  const double* weight;     ///< already applied by the caller
  const double* ends_unit;  ///< 1 on the last row of each independent unit, else 0; a batch holds whole units

  const double* const* eta;        ///< eta[k][i] is row i's predictor k
  const double* const* parameter;  ///< likewise: the logarithm of a positive parameter, or a cut itself
  bool same_parameters;            ///< on every row, so that work on them can be done once
};

/// Where entry (a, b) of a symmetric matrix lies in its lower triangle, listed row by row.
__attribute__((always_inline)) constexpr int triangle_index(int a, int b) {
  return a >= b ? a * (a + 1) / 2 + b : b * (b + 1) / 2 + a;
}

}  // namespace gibbous
