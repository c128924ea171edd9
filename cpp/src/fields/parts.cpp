#include "fields/parts.hpp"

#include <cmath>

#include "core/checks.hpp"

namespace gibbous {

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

Hyperparameter scale_parameter(std::string_view term, const Prior& prior) {
  require(prior.lower() >= 0, term, ": the prior of sigma must not allow negative values");
  return {"sigma", prior, 0.5, true};
}

Hyperparameter rho_parameter(std::string_view term, const Prior& prior, double lower) {
  require(prior.lower() >= lower && prior.upper() <= 1, term, ": the prior of rho must lie between ", lower,
          " and 1");
  return {"rho", prior, (lower + 1) / 2};
}

std::vector<double> add_laplacian(std::vector<Entry>& pattern, const Graph& graph) {
  std::vector<double> entries;
  for (int node = 0; node < graph.n_nodes(); ++node) {
    pattern.push_back({node, node});
    entries.push_back(graph.weighted_degree(node));
  }
  for (const Edge& edge : graph.edges()) {
    pattern.push_back({edge.to, edge.from});
    entries.push_back(-edge.weight);
  }
  return entries;
}

std::vector<double> add_intrinsic_field(FieldStructure& structure, const Graph& graph) {
  std::vector<double> entries = add_laplacian(structure.pattern, graph);
  for (const auto& nodes : graph.components()) {
    if (nodes.size() == 1) {
      entries[nodes[0]] = 1;
      continue;
    }
    structure.anchors.push_back(nodes[nodes.size() / 2]);
    structure.constraints.push_back({nodes, std::vector(nodes.size(), 1.0)});
  }
  return entries;
}

double spread(const Eigen::Ref<const Eigen::VectorXd>& column) {
  if (column.size() < 2) return 0;
  const double largest = column.cwiseAbs().maxCoeff(), range = column.maxCoeff() - column.minCoeff();
  if (range <= 1e-14 * largest) return 0;
  const double squares = ((column.array() - column.mean()) / range).square().sum();
  return range * std::sqrt(squares / static_cast<double>(column.size() - 1));
}

}  // namespace gibbous
