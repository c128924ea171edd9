// The field is P phi with P = I - A B'. Let G be an orthonormal basis for what is left of B's columns after
// removing phi's sum-to-zero constraints. Then P phi = phi - A B' G gamma with gamma = G' phi, so a few
// border values gamma, tied to phi by constraints, stand in for the dense P.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "fields/parts.hpp"
#include "gibbous/fields/areal.hpp"

namespace gibbous {
namespace {

// An orthonormal basis of the columns, by Gram-Schmidt applied twice. The columns come scaled to a length
// near one, so a remainder far below that is rounding.
Eigen::MatrixXd orthonormal_basis(Eigen::MatrixXd columns) {
  Eigen::Index rank = 0;
  for (Eigen::Index j = 0; j < columns.cols(); ++j) {
    Eigen::VectorXd remainder = columns.col(j);
    for (int pass = 0; pass < 2; ++pass) {
      for (Eigen::Index k = 0; k < rank; ++k) remainder -= columns.col(k).dot(remainder) * columns.col(k);
    }
    if (remainder.norm() > 1e-10) columns.col(rank++) = remainder.normalized();
  }
  return columns.leftCols(rank);
}

// Centres each column within each constrained set of nodes.
void centre_within(const std::vector<Constraint>& sums, Eigen::MatrixXd& columns) {
  for (auto column : columns.colwise()) {
    for (const Constraint& sum : sums) {
      double mean = 0;
      for (const int node : sum.index) mean += column[node] / static_cast<double>(sum.index.size());
      for (const int node : sum.index) column[node] -= mean;
    }
  }
}

}  // namespace

Projection projection_off_design(const std::vector<int>& unit, int n_units, const Eigen::MatrixXd& X) {
  require(X.rows() == std::ssize(unit) && X.rows() > 0, "the design needs a unit for each of its rows");
  check_index("the units", unit, n_units);
  check_finite("the design", X);
  std::vector<double> count(n_units);
  for (const int own : unit) ++count[own];
  Eigen::MatrixXd means = Eigen::MatrixXd::Zero(n_units, X.cols());
  for (Eigen::Index j = 0; j < X.cols(); ++j) {
    const double size = X.col(j).cwiseAbs().maxCoeff() * std::sqrt(n_units);
    for (Eigen::Index row = 0; size > 0 && row < X.rows(); ++row) {
      means(unit[row], j) += X(row, j) / size / count[unit[row]];
    }
  }
  const Eigen::MatrixXd basis = orthonormal_basis(std::move(means));
  return {basis, basis};
}

ProjectedTerm::ProjectedTerm(std::string name, SharedField field, const Loading& loading,
                             const Projection& projection, const std::optional<Prior>& sigma)
    : FieldTerm(std::move(name), std::move(field), loading, sigma) {
  const auto& [left, right] = projection;
  const int size = structure_.n_sparse;
  const auto is_sum = [](const Constraint& constraint) {
    return std::ranges::all_of(constraint.weight, [](double weight) { return weight == 1; });
  };
  require(size == FieldTerm::n_effects() && std::ranges::all_of(structure_.constraints, is_sum), this->name(),
          ": only a field of one layer, constrained by sums alone, can be projected");
  require(left.rows() == size && right.rows() == size && left.cols() == right.cols(), this->name(),
          ": the projection's factors must have one shape, with a row for each of the ", size, " nodes");
  check_finite(this->name(), left);
  check_finite(this->name(), right);

  basis_ = right;
  for (auto column : basis_.colwise()) column.normalize();
  for (int pass = 0; pass < 2; ++pass) {
    centre_within(structure_.constraints, basis_);
    basis_ = orthonormal_basis(std::move(basis_));
  }
  correction_ = -left.lazyProduct(Eigen::MatrixXd(right.transpose().lazyProduct(basis_)));
  structure_.screening = {};
  structure_.kronecker = {};
  structure_.border.setZero(structure_.n_rows, basis_.cols());
  for (const auto& [index, weight] : structure_.indexed) {
    for (Eigen::Index row = 0; row < structure_.n_rows; ++row)
      structure_.border.row(row) += (weight.empty() ? 1 : weight[row]) * correction_.row(index[row]);
  }
  for (int k = 0; k < basis_.cols(); ++k) {
    Constraint tie{std::vector<int>(size), {basis_.col(k).begin(), basis_.col(k).end()}};
    std::iota(tie.index.begin(), tie.index.end(), 0);
    tie.index.push_back(size + k);
    tie.weight.push_back(-1);
    structure_.constraints.push_back(std::move(tie));
  }
}

void ProjectedTerm::report(std::span<const double> hyper, std::span<const double> x,
                           std::span<double> summaries, std::span<double> effects) const {
  const int size = structure_.n_sparse;
  FieldTerm::report(hyper, x, summaries, effects);
  for (Eigen::Index k = 0; k < correction_.cols(); ++k) {
    for (int u = 0; u < size; ++u) effects[u] += correction_(u, k) * x[size + k];
  }
}

void ProjectedTerm::draw_other_values(std::span<double> x, Rng& /*rng*/) const {
  const Eigen::Map<const Eigen::VectorXd> phi(x.data(), basis_.rows());
  for (Eigen::Index k = 0; k < basis_.cols(); ++k) x[phi.size() + k] = basis_.col(k).dot(phi);
}

}  // namespace gibbous
