// Clusters inside a mixed model. Where a random intercept gives each unit its own effect, this term lets
// alike units share one, and learns who is alike from their covariates and their outcomes together (Müller,
// Quintana and Rosner 2011). The model's sampler draws the effects; the term moves units between clusters.
#pragma once

#include "gibbous/core/default_priors.hpp"
#include "gibbous/mcmc/chains.hpp"
#include "gibbous/mixed/term.hpp"
#include "gibbous/partition/module.hpp"
#include "gibbous/partition/process.hpp"

namespace gibbous {

/// How units change clusters. Each is exact alone.
enum class UnitMoves {
  /// `exact`, and `weights` too where warm-up finds that the weights leave units free to move.
  automatic,
  /// Given Polya-Gamma weights the response is one more module, and cluster effects integrate out.
  /// Only for a likelihood that has such weights.
  weights,
  /// On the exact likelihood: Neal's algorithm 8, and splits and merges that a Gaussian approximation
  /// proposes.
  exact,
};

struct ClonedModel;

/// Units fall into clusters under a PPMx prior. Each cluster has one effect, N(0, sigma^2), which every row
/// of its units gets. A draw reports sigma, n_clusters, the partition's entropy, the process's latent
/// variable if it has one, and then each unit's effect: units are in one cluster exactly when their effects
/// are equal.
class PartitionTerm final : public Term {
 public:
  /// The items of `units` are the units. The term keeps clones of `modules`, so all must have one.
  PartitionTerm(std::string name, std::vector<int> unit_of_row, const Data& units,
                const std::vector<Similarity>& modules, const Process& process = DirichletProcess(1),
                const Prior& sigma = Prior::half_normal(kClusterScale),
                UnitMoves moves = UnitMoves::automatic);

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  std::vector<std::string> summary_names() const override;
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

  std::unique_ptr<Allocation> make_allocation(Rng& rng) const override;
  bool has_allocation() const override { return true; }

 private:
  std::shared_ptr<const ClonedModel> prior_;
  Process process_;
  UnitMoves moves_;
};

/// The partition in each row of a PartitionTerm's effects, with clusters numbered by first appearance.
DrawMatrix<int> labels_of_effects(const Eigen::Ref<const DrawMatrix<double>>& effects);

}  // namespace gibbous
