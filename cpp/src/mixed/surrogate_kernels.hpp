// A cell's Gaussian stand-in for its log likelihood is linear'd - d'weight d / 2, where d is the deviation of
// its predictors from a centre. Arrays have `n` entries, a multiple of kMaxLanes, and lists of them are by
// predictor, or for weights by triangle_index().
#pragma once

#include "core/simd/dispatch.hpp"

namespace gibbous {

struct CellGaussians {
  int n, n_predictors;
  const double* const* centre;
  double* const* weight;
  double* const* linear;
};

struct SurrogateKernels {
  /// out = start + scale * values; a null `start` means zeros.
  void (*add_scaled)(int n, const double* start, double scale, const double* values, double* out);
  /// Makes the weights positive semidefinite and no larger than `most_weight`.
  void (*bound_weights)(const CellGaussians& cells, const double* const* most_weight);
  /// `linear` comes as the slopes at `from`, and leaves as those at the centre.
  void (*move_slopes)(const CellGaussians& cells, const double* const* from);
  /// Takes the Gaussians at `eta` off a log likelihood's slopes. Unless `value` is null, it returns the sum
  /// of that less the Gaussians and any baseline.
  double (*subtract)(const CellGaussians& cells, const double* const* eta, const double* value,
                     const double* baseline, double* const* slope);
  /// Adds kick * gradient to the momentum, and then turns (z, momentum) by an angle. Returns the kick's
  /// change in the kinetic energy. These arrays may have any length.
  double (*kick_and_turn)(int n, double kick, const double* gradient, double cosine, double sine, double* z,
                          double* momentum);
  /// With s the larger of `scale` and 0.2: out_reach = reach * s, and out_most = most / s^2.
  void (*stretch)(int n, const double* scale, const double* reach, const double* most, double* out_reach,
                  double* out_most);
  /// In a row-major matrix, sets out(i, j) = weight[i] * a(i, j) for the columns from `first` up to `end`.
  void (*weigh_columns)(const double* a, int n, int stride, const double* weight, int first, int end,
                        double* out);
};

GIBBOUS_DECLARE_KERNELS(SurrogateKernels, surrogate_kernels)

}  // namespace gibbous
