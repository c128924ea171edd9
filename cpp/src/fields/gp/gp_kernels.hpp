// Dense algebra on cliques: a few sites, of which the last is conditioned on the others.
// A clique's pairs (i, j), i >= j, are listed column by column.
#pragma once

#include <cstddef>

#include "core/simd/dispatch.hpp"
#include "gibbous/fields/gp/covariance.hpp"

namespace gibbous {

/// Kriging weights are computed at this many ranges at once.
inline constexpr int kNodes = kMaxLanes;

/// Draws that share a set of nodes, in arrays with an entry for each draw, padded to whole vectors.
struct DrawPanel {
  int begin, end;
  const double* basis;  ///< for each kMaxLanes draws: kNodes rows of the draws' weights on one node
  const double* sigma;
};

struct GpKernels {
  /// Correlations without the nugget; `n` is a multiple of kMaxLanes.
  void (*correlations)(Covariance covariance, double inverse_range, const double* distance, double* out,
                       std::size_t n);

  // These add to Q's entries, and return the sum of the logs of the conditional variances.
  // `work` is aligned to 64 bytes and has clique_work(size) entries.

  /// Adds the inverse of one clique's correlation matrix.
  double (*add_inverse)(const int* slots, int size, const double* correlation, double* entries, double* work);
  /// Adds each clique's conditional. Slots go by group of kMaxLanes cliques, then pair, then clique.
  double (*add_conditionals)(const int* slots, int n_cliques, int size, const double* correlation,
                             double* entries, double* work);

  /// Writes a row of kNodes values for each member of a clique: each neighbour's kriging weight, and last
  /// the conditional sd at sigma = 1.
  void (*kriging_weights)(Covariance covariance, const double* inverse_ranges, const double* distance,
                          int size, double* weights, double* work);
  /// Turns standard normals into conditional draws, given the draws of each neighbour.
  void (*krige)(const DrawPanel& panel, const double* weights, const double* const* neighbours, int size,
                double* normals);
};

GIBBOUS_DECLARE_KERNELS(GpKernels, gp_kernels)

#ifndef GIBBOUS_ISA
constexpr std::size_t n_pairs(std::size_t size) { return size * (size + 1) / 2; }
constexpr std::size_t clique_work(std::size_t size) { return (size + 8) * (size + 8) * kMaxLanes; }
#endif

}  // namespace gibbous
