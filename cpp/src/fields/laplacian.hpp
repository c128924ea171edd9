// What areal fields need to know about a graph's Laplacian L = D - W, from sparse factors alone.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "gibbous/linalg/graph.hpp"
#include "linalg/sparse_cholesky.hpp"

namespace gibbous {

/// Factors M = shift I + weight L, after raising the diagonal at one anchor in each component. That keeps M
/// well conditioned however small the shift is.
class AnchoredLaplacian {
 public:
  AnchoredLaplacian(const Graph& graph, const Workers& workers);

  /// Returns log det M.
  double factorize(double shift, double weight, const Workers& workers);
  const std::vector<int>& anchors() const { return anchors_; }
  /// The row sums of M^-1.
  std::vector<double> inverse_row_sums() const;
  /// The diagonal of M^-1. This uses the factor up.
  std::vector<double> inverse_diagonal(const Workers& workers);

 private:
  std::vector<double> by_node(const std::vector<double>& by_position) const;

  std::vector<Entry> pattern_;
  std::vector<double> entries_;
  SparseCholesky plan_;
  std::vector<int> anchors_;
  std::vector<double> factor_;
};

/// log det(I + c L) as a function of c. In t = log c it is analytic for |Im t| < pi, so twelve Chebyshev
/// nodes on each unit interval of t give it to rounding error. An interval is tabulated when it is first
/// asked for.
class LaplacianDeterminant {
 public:
  explicit LaplacianDeterminant(const Graph& graph) : laplacian_(graph, Workers()) {}

  /// Safe to call from several threads.
  double log_determinant(double c) const;

 private:
  static constexpr int kNodes = 12;
  using Series = std::array<double, kNodes>;
  const Series& series_from(int start) const;

  mutable std::mutex mutex_;
  mutable AnchoredLaplacian laplacian_;
  mutable std::map<int, Series> series_;
};

}  // namespace gibbous
