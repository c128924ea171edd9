// The likelihood of cells: rows with one design, whose responses and trials (or row counts) are summed.
// Arrays have `n` entries, a multiple of kMaxLanes; padding has no trials.
#pragma once

#include "core/simd/dispatch.hpp"

namespace gibbous {

/// With psi = eta - log_size and shape = y_in_shape * y + size * trials, a cell's log likelihood is
/// y psi - shape log(1 + e^psi), or y eta - trials e^eta if `poisson`, up to terms free of eta.
/// The binomial has y_in_shape = 0 and size = 1; the negative binomial has 1 and r.
struct CellCounts {
  const double *y, *trials;
  int n;
  bool poisson;
  double y_in_shape, size, log_size;
};

/// Each cell's predictor as three points: `mean`, with probability 2/3, and `reach` to either side of it. For
/// a normal with reach = sqrt(3) sd, that is the Gauss-Hermite rule.
struct PredictorRange {
  const double *mean, *reach, *most_weight;
};

struct LikelihoodKernels {
  double (*log_likelihood)(const CellCounts& cells, const double* eta);
  /// The log likelihood minus the Gaussian sum of linear * eta - weight * eta^2 / 2, and its gradient.
  double (*residual)(const CellCounts& cells, const double* eta, const double* weight, const double* linear,
                     double* gradient);
  /// The same gradient, more cheaply; it returns 0.
  decltype(residual) residual_gradient;
  /// The Gaussian with weight min(E[-l''], most_weight) and linear term weight * mean + E[l'].
  void (*fit_gaussian)(const CellCounts& cells, PredictorRange range, double* weight, double* linear);
  /// Rewrites such a Gaussian in eta - origin: gives its new linear term, and returns its log at the origin.
  double (*shift_gaussian)(int n, const double* origin, const double* weight, const double* linear,
                           double* shifted);
  /// out[k] is the log likelihood at eta + shifts[k]. Here `shifts` and `out` are padded, not the cells.
  void (*log_likelihood_at)(const CellCounts& cells, const double* eta, const double* shifts, int n_shifts,
                            double* out);
};

GIBBOUS_DECLARE_KERNELS(LikelihoodKernels, likelihood_kernels)

}  // namespace gibbous
