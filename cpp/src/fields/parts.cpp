#include "fields/parts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"

namespace gibbous {

double UnitPrecision::write(double variance, std::span<double> out) const {
  std::ranges::transform(entries, out.begin(),
                         [factor = 1 / variance](double entry) { return entry * factor; });
  return -rank * std::log(variance);
}

ScaledTerm::ScaledTerm(std::string name, std::vector<int> index, int size, const Prior& sigma)
    : Term(std::move(name)) {
  add_values(structure_, this->name(), std::move(index), size);
  structure_.hyperparameters = {scale_parameter(this->name(), sigma)};
}

void check_index(std::string_view term, const std::vector<int>& index, int size) {
  require(size > 0, term, " needs at least one level");
  for (std::size_t row = 0; row < index.size(); ++row) {
    require(index[row] >= 0 && index[row] < size, term, ": row ", row, " has index ", index[row],
            ", outside 0 to ", size - 1);
  }
}

void check_finite(std::string_view term, const Eigen::MatrixXd& columns) {
  for (Eigen::Index column = 0; column < columns.cols(); ++column) {
    require(columns.col(column).allFinite(), term, ": column ", column, " has a value that is not finite");
  }
}

void add_values(TermStructure& structure, std::string_view term, std::vector<int> index, int size) {
  check_index(term, index, size);
  require(size < std::numeric_limits<int>::max() / 2 - structure.n_sparse, term, " has too many levels");
  for (int& position : index) position += structure.n_sparse;
  structure.n_rows = std::ssize(index);
  structure.n_sparse += size;
  structure.indexed.push_back({std::move(index), {}});
  structure.border.resize(structure.n_rows, 0);
}

Hyperparameter scale_parameter(std::string_view term, const Prior& prior) {
  require(prior.lower() >= 0, term, ": the prior of sigma must not allow negative values");
  return {"sigma", prior, 0.5, true};
}

Hyperparameter rho_parameter(std::string_view term, const Prior& prior, double lower) {
  require(prior.lower() >= lower && prior.upper() <= 1, term, ": the prior of rho must lie between ", lower,
          " and 1");
  return {"rho", prior, (lower + 1) / 2};
}

UnitPrecision add_identity(TermStructure& structure, int first, int size) {
  for (int k = first; k < first + size; ++k) structure.pattern.push_back({k, k});
  return {std::vector(size, 1.0), size};
}

std::vector<double> add_laplacian(TermStructure& structure, const Graph& graph) {
  std::vector<double> entries;
  for (int node = 0; node < graph.n_nodes(); ++node) {
    structure.pattern.push_back({node, node});
    entries.push_back(graph.weighted_degree(node));
  }
  for (const Edge& edge : graph.edges()) {
    structure.pattern.push_back({edge.to, edge.from});
    entries.push_back(-edge.weight);
  }
  return entries;
}

UnitPrecision add_intrinsic_field(TermStructure& structure, const Graph& graph) {
  UnitPrecision unit{add_laplacian(structure, graph), graph.n_nodes()};
  for (const auto& nodes : graph.components()) {
    if (nodes.size() == 1) {
      unit.entries[nodes[0]] = 1;
      continue;
    }
    structure.anchors.push_back(nodes[nodes.size() / 2]);
    structure.constraints.push_back({nodes, std::vector(nodes.size(), 1.0)});
    --unit.rank;
  }
  return unit;
}

double spread(const Eigen::Ref<const Eigen::VectorXd>& column) {
  if (column.size() < 2) return 0;
  const double largest = column.cwiseAbs().maxCoeff(), range = column.maxCoeff() - column.minCoeff();
  if (range <= 1e-14 * largest) return 0;
  const double squares = ((column.array() - column.mean()) / range).square().sum();
  return range * std::sqrt(squares / static_cast<double>(column.size() - 1));
}

}  // namespace gibbous
