#include "gibbous/fields/field_term.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "fields/parts.hpp"
#include "gibbous/core/default_priors.hpp"

namespace gibbous {
namespace {

/// Each row's sum of weight times of_level(level).
template <class OfLevel>
std::vector<double> load(const Loading& loading, OfLevel of_level) {
  std::vector<double> sums(loading.columns[0].index.size());
  for (const auto& [index, weight] : loading.columns) {
    for (std::size_t row = 0; row < sums.size(); ++row)
      sums[row] += (weight.empty() ? 1 : weight[row]) * of_level(index[row]);
  }
  return sums;
}

/// The root mean square of the rows' total weights, or one if they are all zero.
double typical_weight(const Loading& loading) {
  const std::vector<double> sums = load(loading, [](int) { return 1.0; });
  double squares = 0;
  for (const double sum : sums) squares += sum * sum;
  return squares > 0 ? std::sqrt(squares / static_cast<double>(sums.size())) : 1;
}

}  // namespace

FieldTerm::FieldTerm(std::string name, SharedField field, const Loading& loading,
                     const std::optional<Prior>& sigma)
    : Term(std::move(name)), field_(std::move(field)) {
  require(field_ != nullptr && !loading.columns.empty(), this->name(), " needs a field and a loading");
  const FieldStructure& own = field_->structure();
  structure_.n_rows = std::ssize(loading.columns[0].index);
  structure_.n_sparse = own.size();
  structure_.border.resize(structure_.n_rows, 0);
  for (const auto& [index, weight] : loading.columns) {
    require(std::ssize(index) == structure_.n_rows && (weight.empty() || weight.size() == index.size()),
            this->name(), ": the loading's columns must all have the same rows");
    check_index(this->name(), index, own.n_levels);
    for (int layer = 0; layer < own.n_layers; ++layer) {
      for (int& value : structure_.indexed.emplace_back(IndexedColumn{index, weight}).index)
        value += layer * own.n_levels;
    }
  }
  structure_.pattern = own.pattern;
  structure_.constraints = own.constraints;
  structure_.anchors = own.anchors;
  structure_.screening = own.screening;
  structure_.kronecker = own.kronecker;
  structure_.scaled_rank = own.rank();

  auto& hyperparameters = structure_.hyperparameters;
  hyperparameters = {scale_parameter(this->name(), sigma.value_or(default_scale_prior(own.n_levels)))};
  hyperparameters[0].typical /= typical_weight(loading);
  hyperparameters.insert(hyperparameters.end(), own.hyperparameters.begin(), own.hyperparameters.end());
}

double FieldTerm::precision(std::span<const double> hyper, std::span<double> entries) const {
  const std::span own = entries.first(field_->structure().pattern.size());
  const double log_determinant = field_->precision(hyper.subspan(1), own), tau = 1 / (hyper[0] * hyper[0]);
  if (tau != 1) Eigen::Map<Eigen::ArrayXd>(own.data(), std::ssize(own)) *= tau;
  return log_determinant + field_->structure().rank() * std::log(tau);
}

void FieldTerm::report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
                       std::span<double> effects) const {
  const FieldStructure& own = field_->structure();
  Term::report(hyper, x.first(own.n_levels), summaries, effects);
  for (int layer = 1; layer < own.n_layers; ++layer) {
    for (int level = 0; level < own.n_levels; ++level) effects[level] += x[layer * own.n_levels + level];
  }
}

Eigen::MatrixXd FieldTerm::draw_prior(const Eigen::MatrixXd& hypers, Rng& rng, const Workers& workers) const {
  const std::size_t n_hypers = structure_.hyperparameters.size(), n_summaries = summary_names().size();
  require(std::cmp_equal(hypers.rows(), n_hypers), name(), " has ", n_hypers, " hyperparameters, not ",
          hypers.rows());
  const auto root = field_->root();
  VectorRng normals(rng);
  std::vector<double> noise(root->n_noise()), x(structure_.size());
  Eigen::MatrixXd draws(n_summaries + n_effects(), hypers.cols());
  for (Eigen::Index k = 0; k < hypers.cols(); ++k) {
    workers.checkpoint();
    const std::span hyper(&hypers(0, k), n_hypers);
    normals.normal(noise);
    for (double& value : noise) value *= hyper[0];
    root->set_hyperparameters(hyper.subspan(1));
    root->colour(noise, x);
    draw_other_values(x, rng);
    const std::span draw(&draws(0, k), draws.rows());
    report(hyper, x, draw.first(n_summaries), draw.subspan(n_summaries));
  }
  return draws;
}

SlopedTerm::SlopedTerm(std::string name, SharedField field, const Loading& loading, Lines lines,
                       const std::optional<Prior>& sigma)
    : FieldTerm(std::move(name), std::move(field), loading, sigma), lines_(std::move(lines)) {
  const int n_levels = FieldTerm::n_effects(), per_line = static_cast<int>(lines_.places.size());
  require(per_line > 0 && n_levels % per_line == 0, this->name(), " needs a place on a line for each level");
  require(std::isfinite(lines_.mean) && std::isfinite(lines_.sd) && lines_.sd > 0, this->name(),
          ": the slope's prior needs a finite mean and a positive, finite sd");
  IndexedColumn slopes{loading.columns[0].index,
                       load(loading, [&](int level) { return lines_.places[level % per_line]; })};
  for (int& index : slopes.index) index = structure_.n_sparse + index / per_line;
  if (lines_.mean != 0)
    structure_.offset = lines_.mean * Eigen::Map<Eigen::VectorXd>(slopes.weight.data(), structure_.n_rows);
  structure_.indexed.push_back(std::move(slopes));
  structure_.screening = {};
  structure_.kronecker = {};
  structure_.scaled_rank = {};
  for (int line = 0; line < n_levels / per_line; ++line, ++structure_.n_sparse)
    structure_.pattern.push_back({structure_.n_sparse, structure_.n_sparse});
}

double SlopedTerm::precision(std::span<const double> hyper, std::span<double> entries) const {
  std::ranges::fill(entries.subspan(field().structure().pattern.size()), 1 / (lines_.sd * lines_.sd));
  return FieldTerm::precision(hyper, entries);
}

void SlopedTerm::report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
                        std::span<double> effects) const {
  FieldTerm::report(hyper, x, summaries, effects);
  double* effect = effects.data();
  for (const double slope : x.subspan(field().structure().size())) {
    for (const double place : lines_.places) *effect++ += (lines_.mean + slope) * place;
  }
}

void SlopedTerm::draw_other_values(std::span<double> x, Rng& rng) const {
  for (double& slope : x.subspan(field().structure().size())) slope = lines_.sd * rng.normal();
}

}  // namespace gibbous
