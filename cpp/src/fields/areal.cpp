#include "gibbous/fields/areal.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "fields/laplacian.hpp"
#include "fields/parts.hpp"

namespace gibbous {

ICAR::ICAR(std::string name, std::vector<int> unit, const Graph& graph, const Prior& sigma)
    : ScaledTerm(std::move(name), std::move(unit), graph.n_nodes(), sigma) {
  unit_ = add_intrinsic_field(structure_, graph);
}

BYM2::BYM2(std::string name, std::vector<int> unit, const Graph& graph, const BYM2Options& options)
    : Term(std::move(name)), report_parts_(options.report_parts) {
  const int size = graph.n_nodes();
  add_values(structure_, this->name(), unit, size);
  add_values(structure_, this->name(), std::move(unit), size);
  structure_.hyperparameters = {scale_parameter(this->name(), options.sigma),
                                rho_parameter(this->name(), options.rho, 0)};

  const std::vector<double> variances = options.variances.empty() ? icar_variances(graph) : options.variances;
  require(std::ssize(variances) == std::ranges::max(graph.component()) + 1 &&
              std::ranges::all_of(variances, [](double value) { return value > 0 && std::isfinite(value); }),
          this->name(), " needs a positive, finite variance for each component of its graph");
  structured_ = add_intrinsic_field(structure_, graph);
  for (std::size_t k = 0; k < structured_.entries.size(); ++k) {
    structured_.entries[k] *= variances[graph.component()[structure_.pattern[k].row]];
  }
  unstructured_ = add_identity(structure_, size, size);
}

double BYM2::precision(std::span<const double> hyper, std::span<double> entries) const {
  const double variance = hyper[0] * hyper[0], rho = hyper[1];
  return structured_.write(variance * rho, entries) +
         unstructured_.write(variance * (1 - rho), entries.subspan(structured_.entries.size()));
}

void BYM2::report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
                  std::span<double> effects) const {
  std::ranges::copy(hyper, summaries.begin());
  const std::size_t size = x.size() / 2;
  if (!report_parts_) {
    for (std::size_t u = 0; u < size; ++u) effects[u] = x[u] + x[size + u];
    return;
  }
  const double to_phi = 1 / (hyper[0] * std::sqrt(hyper[1])),
               to_theta = 1 / (hyper[0] * std::sqrt(1 - hyper[1]));
  for (std::size_t u = 0; u < size; ++u) effects[u] = x[u] * to_phi;
  for (std::size_t u = size; u < x.size(); ++u) effects[u] = x[u] * to_theta;
}

Leroux::Leroux(std::string name, std::vector<int> unit, const Graph& graph, const Prior& sigma,
               const Prior& rho)
    : Term(std::move(name)) {
  add_values(structure_, this->name(), std::move(unit), graph.n_nodes());
  structure_.hyperparameters = {scale_parameter(this->name(), sigma), rho_parameter(this->name(), rho, 0)};
  laplacian_ = add_laplacian(structure_, graph);
  determinant_ = std::make_shared<LaplacianDeterminant>(graph);
}

double Leroux::precision(std::span<const double> hyper, std::span<double> entries) const {
  const double tau = 1 / (hyper[0] * hyper[0]), rho = hyper[1];
  for (std::size_t k = 0; k < laplacian_.size(); ++k) entries[k] = tau * rho * laplacian_[k];
  for (int u = 0; u < structure_.n_sparse; ++u) entries[u] += tau * (1 - rho);
  return structure_.n_sparse * std::log(tau * (1 - rho)) + determinant_->log_determinant(rho / (1 - rho));
}

}  // namespace gibbous
