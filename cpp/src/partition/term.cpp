#include "gibbous/partition/term.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/checks.hpp"
#include "partition/moves/unit_allocation.hpp"

namespace gibbous {

PartitionTerm::PartitionTerm(std::string name, std::vector<int> unit_of_row, const Data& units,
                             const std::vector<Similarity>& modules, const Process& process,
                             const Prior& sigma, UnitMoves moves)
    : Term(std::move(name)), process_(process), moves_(moves) {
  check_modules(units, modules);
  prior_ = std::make_shared<ClonedModel>(units, modules);
  require(prior_->complete, "the modules of ", this->name(), " must all have a clone");
  const int n_units = units.get_n();
  for (std::size_t row = 0; row < unit_of_row.size(); ++row) {
    require(unit_of_row[row] >= 0 && unit_of_row[row] < n_units, "unit_of_row[", row, "] is ",
            unit_of_row[row], ", but there are ", n_units, " units");
  }
  structure_.n_rows = std::ssize(unit_of_row);
  structure_.n_sparse = n_units;
  structure_.indexed.push_back({std::move(unit_of_row), {}});
  for (int unit = 0; unit < n_units; ++unit) structure_.pattern.push_back({unit, unit});
  structure_.hyperparameters.push_back({"sigma", sigma, 0.5, true});
}

double PartitionTerm::precision(std::span<const double> hyper, std::span<double> entries) const {
  std::ranges::fill(entries, 1 / (hyper[0] * hyper[0]));
  return -2 * std::log(hyper[0]) * static_cast<double>(entries.size());
}

std::vector<std::string> PartitionTerm::summary_names() const {
  std::vector<std::string> names{"sigma", "n_clusters", "entropy"};
  if (process_.has_latent()) names.emplace_back(process_.latent_name());
  return names;
}

void PartitionTerm::report(std::span<const double> hyper, std::span<const double> x,
                           std::span<double> summaries, std::span<double> effects) const {
  std::ranges::copy(x, effects.begin());
  std::ranges::fill(summaries, 0);  // the allocation knows the rest
  summaries[0] = hyper[0];
}

std::unique_ptr<Allocation> PartitionTerm::make_allocation(Rng& rng) const {
  return std::make_unique<UnitAllocation>(*prior_, process_, moves_, rng);
}

DrawMatrix<int> labels_of_effects(const Eigen::Ref<const DrawMatrix<double>>& effects) {
  DrawMatrix<int> labels(effects.rows(), effects.cols());
  std::unordered_map<std::uint64_t, int> label_of;
  for (Eigen::Index draw = 0; draw < effects.rows(); ++draw) {
    label_of.clear();
    for (Eigen::Index unit = 0; unit < effects.cols(); ++unit) {
      const auto bits = std::bit_cast<std::uint64_t>(effects(draw, unit));
      labels(draw, unit) = label_of.try_emplace(bits, label_of.size()).first->second;
    }
  }
  return labels;
}

}  // namespace gibbous
