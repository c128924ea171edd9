// Fields on the nodes of a graph. Row i lies in node unit[i]; a node need not have rows.
// D - W is the graph's Laplacian. An intrinsic field sums to zero in each connected component, except that an
// island gets an independent effect.
#pragma once

#include <memory>

#include "gibbous/core/workers.hpp"
#include "gibbous/fields/scaled_term.hpp"
#include "gibbous/linalg/graph.hpp"

namespace gibbous {

/// The intrinsic field with precision (D - W) / sigma^2 (Besag, York and Mollie 1991).
class ICAR : public ScaledTerm {
 public:
  ICAR(std::string name, std::vector<int> unit, const Graph& graph,
       const Prior& sigma = Prior::half_normal(2.5));
};

/// For each component, the geometric mean of the marginal variances of an ICAR field with sigma = 1.
std::vector<double> icar_variances(const Graph& graph, const Workers& workers = Workers());

struct BYM2Options {
  Prior sigma = Prior::half_normal(2.5);
  Prior rho = Prior::beta(0.5, 0.5);
  /// Report phi and then theta, in place of the field that they add up to.
  bool report_parts = false;
  /// icar_variances(graph), if it is at hand.
  std::vector<double> variances = {};
};

/// sigma (sqrt(rho) phi + sqrt(1 - rho) theta), where theta is standard normal and phi is an ICAR field
/// scaled to a typical variance of one in each component (Riebler, Sorbye, Simpson and Rue 2016).
class BYM2 : public Term {
 public:
  BYM2(std::string name, std::vector<int> unit, const Graph& graph, const BYM2Options& options = {});

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  int n_effects() const override { return structure_.n_sparse / (report_parts_ ? 1 : 2); }
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

 private:
  UnitPrecision structured_, unstructured_;  // x is the two addends of the field, each at its own scale
  bool report_parts_;
};

class LaplacianDeterminant;

/// The proper field with precision (rho (D - W) + (1 - rho) I) / sigma^2 (Leroux, Lei and Breslow 2000).
class Leroux : public Term {
 public:
  Leroux(std::string name, std::vector<int> unit, const Graph& graph,
         const Prior& sigma = Prior::half_normal(2.5), const Prior& rho = Prior::uniform(0, 1));

  double precision(std::span<const double> hyper, std::span<double> entries) const override;

 private:
  std::vector<double> laplacian_;
  std::shared_ptr<const LaplacianDeterminant> determinant_;
};

/// The matrix I - left * right', with a row of both for each node.
struct Projection {
  Eigen::MatrixXd left, right;
};

/// The orthogonal projection off the units' mean rows of X, taken as zeros for a unit without rows.
Projection projection_off_design(const std::vector<int>& unit, int n_units, const Eigen::MatrixXd& X);

/// Restricted spatial regression (Reich, Hodges and Zadnik 2006): an ICAR field, projected.
class RSR : public ICAR {
 public:
  RSR(std::string name, std::vector<int> unit, const Graph& graph, const Projection& projection,
      const Prior& sigma = Prior::half_normal(2.5));

  int n_effects() const override { return structure_.n_sparse; }
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

 private:
  Eigen::MatrixXd correction_;  // x is (phi, gamma), and the field is phi + correction * gamma
};

}  // namespace gibbous
