// Fields on the nodes of a graph, which make neighbouring areas alike. D - W is the graph's Laplacian: each
// node's total weight on the diagonal, less the edges' weights. An island is a node without neighbours.
//
// In the terms, row i lies in node unit[i]; a node need not have rows.
#pragma once

#include "gibbous/core/workers.hpp"
#include "gibbous/fields/field_term.hpp"
#include "gibbous/linalg/graph.hpp"

namespace gibbous {

/// Q = D - W (Besag, York and Mollie 1991). It sums to zero in each connected component, except that an
/// island gets an independent effect (Freni-Sterrantino, Ventrucci and Rue 2018).
class ICARField : public FixedField {
 public:
  explicit ICARField(const Graph& graph, std::string kind = "icar");
};

/// For each component, the geometric mean of an ICARField's marginal variances.
std::vector<double> icar_variances(const Graph& graph, const Workers& workers = Workers());

/// sqrt(rho) phi + sqrt(1 - rho) theta, where theta is standard normal and phi is an ICAR field scaled to a
/// typical variance of one in each component (Riebler, Sorbye, Simpson and Rue 2016). The addends are its
/// layers.
class BYM2Field : public Field {
 public:
  /// `variances` is icar_variances(graph), or empty if that is not at hand.
  BYM2Field(const Graph& graph, const Prior& rho, std::vector<double> variances = {});

  double precision(std::span<const double> hyper, std::span<double> entries) const override;

 private:
  std::vector<double> structured_;  // the entries of phi's precision
};

class LaplacianDeterminant;

/// Q = rho (D - W) + (1 - rho) I (Leroux, Lei and Breslow 2000).
class LerouxField : public Field {
 public:
  LerouxField(const Graph& graph, const Prior& rho);

  double precision(std::span<const double> hyper, std::span<double> entries) const override;

 private:
  std::vector<double> laplacian_;
  std::shared_ptr<const LaplacianDeterminant> determinant_;
};

class ICAR : public FieldTerm {
 public:
  ICAR(std::string name, std::vector<int> unit, const Graph& graph, const std::optional<Prior>& sigma = {});
};

struct BYM2Options {
  std::optional<Prior> sigma = {};
  Prior rho = Prior::beta(0.5, 0.5);
  /// Report phi and then theta, in place of the field that they add up to.
  bool report_parts = false;
  /// icar_variances(graph), if it is at hand.
  std::vector<double> variances = {};
};

class BYM2 : public FieldTerm {
 public:
  BYM2(std::string name, std::vector<int> unit, const Graph& graph, const BYM2Options& options = {});

  int n_effects() const override { return report_parts_ ? structure_.n_sparse : FieldTerm::n_effects(); }
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

 private:
  bool report_parts_;
};

class Leroux : public FieldTerm {
 public:
  Leroux(std::string name, std::vector<int> unit, const Graph& graph, const std::optional<Prior>& sigma = {},
         const Prior& rho = Prior::uniform(0, 1));
};

/// The orthogonal projection off the units' mean rows of X, taken as zeros for a unit without rows.
Projection projection_off_design(const std::vector<int>& unit, int n_units, const Eigen::MatrixXd& X);

/// Restricted spatial regression (Reich, Hodges and Zadnik 2006): an ICAR field, projected.
class RSR : public ProjectedTerm {
 public:
  RSR(std::string name, std::vector<int> unit, const Graph& graph, const Projection& projection,
      const std::optional<Prior>& sigma = {});
};

}  // namespace gibbous
