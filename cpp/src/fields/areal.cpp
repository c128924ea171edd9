#include "gibbous/fields/areal.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "fields/laplacian.hpp"
#include "fields/parts.hpp"

namespace gibbous {

ICARField::ICARField(const Graph& graph, std::string kind) : FixedField(std::move(kind), graph.n_nodes()) {
  entries_ = add_intrinsic_field(structure_, graph);
}

BYM2Field::BYM2Field(const Graph& graph, const Prior& rho, std::vector<double> variances)
    : Field("bym2", graph.n_nodes(), 2) {
  structure_.hyperparameters = {rho_parameter(kind(), rho, 0)};
  if (variances.empty()) variances = icar_variances(graph);
  require(std::ssize(variances) == std::ranges::max(graph.component()) + 1 &&
              std::ranges::all_of(variances, [](double value) { return value > 0 && std::isfinite(value); }),
          "bym2 needs a positive, finite variance for each component of its graph");
  structured_ = add_intrinsic_field(structure_, graph);
  for (std::size_t k = 0; k < structured_.size(); ++k)
    structured_[k] *= variances[graph.component()[structure_.pattern[k].row]];
  for (int value = structure_.n_levels; value < structure_.size(); ++value)
    structure_.pattern.push_back({value, value});
}

double BYM2Field::precision(std::span<const double> hyper, std::span<double> entries) const {
  const double rho = hyper[0];
  std::ranges::transform(structured_, entries.begin(),
                         [factor = 1 / rho](double entry) { return entry * factor; });
  std::ranges::fill(entries.subspan(structured_.size()), 1 / (1 - rho));
  return -(structure_.rank() - structure_.n_levels) * std::log(rho) - structure_.n_levels * std::log1p(-rho);
}

LerouxField::LerouxField(const Graph& graph, const Prior& rho)
    : Field("leroux", graph.n_nodes()),
      laplacian_(add_laplacian(structure_.pattern, graph)),
      determinant_(std::make_shared<LaplacianDeterminant>(graph)) {
  structure_.hyperparameters = {rho_parameter(kind(), rho, 0)};
}

double LerouxField::precision(std::span<const double> hyper, std::span<double> entries) const {
  const double rho = hyper[0];
  for (std::size_t k = 0; k < laplacian_.size(); ++k) entries[k] = rho * laplacian_[k];
  for (int u = 0; u < structure_.n_levels; ++u) entries[u] += 1 - rho;
  return structure_.n_levels * std::log(1 - rho) + determinant_->log_determinant(rho / (1 - rho));
}

ICAR::ICAR(std::string name, std::vector<int> unit, const Graph& graph, const std::optional<Prior>& sigma)
    : FieldTerm(std::move(name), std::make_shared<ICARField>(graph), Loading::of(std::move(unit)), sigma) {}

BYM2::BYM2(std::string name, std::vector<int> unit, const Graph& graph, const BYM2Options& options)
    : FieldTerm(std::move(name), std::make_shared<BYM2Field>(graph, options.rho, options.variances),
                Loading::of(std::move(unit)), options.sigma),
      report_parts_(options.report_parts) {}

void BYM2::report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
                  std::span<double> effects) const {
  if (!report_parts_) return FieldTerm::report(hyper, x, summaries, effects);
  std::ranges::copy(hyper, summaries.begin());
  const std::size_t size = x.size() / 2;
  const double to_phi = 1 / (hyper[0] * std::sqrt(hyper[1])),
               to_theta = 1 / (hyper[0] * std::sqrt(1 - hyper[1]));
  for (std::size_t u = 0; u < size; ++u) effects[u] = x[u] * to_phi;
  for (std::size_t u = size; u < x.size(); ++u) effects[u] = x[u] * to_theta;
}

Leroux::Leroux(std::string name, std::vector<int> unit, const Graph& graph, const std::optional<Prior>& sigma,
               const Prior& rho)
    : FieldTerm(std::move(name), std::make_shared<LerouxField>(graph, rho), Loading::of(std::move(unit)),
                sigma) {}

RSR::RSR(std::string name, std::vector<int> unit, const Graph& graph, const Projection& projection,
         const std::optional<Prior>& sigma)
    : ProjectedTerm(std::move(name), std::make_shared<ICARField>(graph), Loading::of(std::move(unit)),
                    projection, sigma) {}

}  // namespace gibbous
