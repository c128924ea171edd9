// Gram matrices of eight clusters at a time, a cluster to a lane, and the passes over rows that fill them.
//
// A block is a list of entries, each of kMaxLanes doubles: the Field entries, then the factor L D L' of
// prior + Gram with 1 / D on its diagonal, then the Gram matrix. Triangles are packed row by row.
#pragma once

#include "core/simd/dispatch.hpp"

namespace gibbous {

inline constexpr int kWidestGram = 256;

struct GramShape {
  enum Field {
    log_given,  ///< the log determinant of the given columns' corner
    log_rest,   ///< the whole log determinant, less that
    shape,      ///< half the posterior's degrees of freedom
    step_up,    ///< what the gain of one more member has from the count alone
    step_down,  ///< the same for a present member
    n_fields
  };
  int width, n_given;
  int n_packed;    ///< entries of a triangle
  int block_size;  ///< in doubles
  int stride;      ///< of a row of values, in whole vectors, padded with zeros
  double power;
};

/// z = scale * log(1 + rate * (x - origin)) + shift from `from` to `to`, and straight beyond them.
struct BendCurve {
  double origin, rate, from, to, scale, shift;
};

struct GramKernels {
  /// Factors prior + Gram in the first `count` lanes, and sets their log determinants.
  void (*factor)(const GramShape& shape, const double* prior, int count, double* blocks);
  /// scores[k] += power * (constant + the row's gain in lane k), for k < count. It is a member of `own`.
  void (*add_gains)(const GramShape& shape, const double* blocks, int count, const double* row, double weight,
                    int own, double constant, double power, double* scores);
  /// Adds weight * row row' to one lane; the weight may be negative. Returns the ratio of the new determinant
  /// to the old.
  double (*update)(const GramShape& shape, double* block, int lane, const double* row, double weight);

  // In the next three, row i belongs to matrix labels[i], and matrices have rows `stride` apart.
  /// Adds each row's weighted outer product to the lower triangle of its width x width matrix.
  void (*add_outer_products)(const GramShape& shape, const double* rows, int n, const int* labels,
                             const double* weights, double* matrices);
  /// The same for row `column` alone of each matrix, if that column of the rows held `values`.
  void (*add_cross_products)(const GramShape& shape, const double* rows, int n, const int* labels,
                             const double* weights, int column, const double* values, double* products);
  /// out[i] = |row i times its width x padded(width - n_given) matrix|^2.
  void (*squared_norms)(const GramShape& shape, const double* rows, int n, const int* labels,
                        const double* matrices, double* out);

  /// Writes z and log(dz / dx) for whole vectors of x. A NaN gives NaN and 0.
  void (*bend)(const BendCurve& curve, double log_slope_at_origin, const double* x, int n, double* z,
               double* log_slopes);
};

GIBBOUS_DECLARE_KERNELS(GramKernels, gram_kernels)

}  // namespace gibbous
