// Samples p(partition), proportional to process(partition) times every module's similarity of every cluster.
// Clusters' own parameters are integrated out, so a chain holds only labels and what the modules share. It
// alternates Gibbs updates, which move one item (Neal 2000), with splits and merges, which move many (Dahl
// and Newcomb 2022).
#pragma once

#include <optional>

#include "gibbous/mcmc/chains.hpp"
#include "gibbous/partition/labels.hpp"
#include "gibbous/partition/module.hpp"
#include "gibbous/partition/process.hpp"

namespace gibbous {

/// All that a chain needs to go on. Any draw holds one.
struct PartitionState {
  Eigen::VectorXi allocations;
  double log_u = 0;
  Eigen::VectorXd parameters;  ///< the modules' parameters, module after module
  /// Earlier values of those, a row each, from which the modules tune themselves again.
  DrawMatrix<double> history{};
};

struct PartitionOptions {
  /// An iteration is a collapsed Gibbs scan of the items, and split-merge proposals. Each is exact alone.
  bool gibbs = true;
  bool split_merge = true;
  int rounds = 1;  ///< how many times an iteration makes its moves
  /// Starts each chain from a random partition, and not from the Data's.
  bool disperse = false;
  /// If not empty, a state for each chain to start from.
  std::vector<PartitionState> starts;
  /// Student t clusters have modes that only splits and merges join, so they get this many times the usual
  /// proposals, or fewer if the items are many.
  double effort = 2;
};

/// Rows are draws, chain after chain, n_saved() for each.
struct PartitionDraws {
  /// The columns of `traces`; the modules' parameters follow them.
  enum Trace { n_clusters, entropy, log_similarity, log_u, n_traces };

  LabelMatrix labels;  ///< clusters are numbered by first appearance
  DrawMatrix<double> traces;
  std::vector<std::int64_t> recorded;  ///< how many of its rows each chain filled
};

/// Chains start from `data`'s allocations, with any unassigned item drawn from its predictive. They run on
/// clones; if a module has none, they run in turn on `data`, which gets its allocations back at the end.
PartitionDraws sample_partitions(Data& data, const std::vector<Similarity>& modules,
                                 const Process& process = DirichletProcess(1), const Control& control = {},
                                 const PartitionOptions& options = {});

}  // namespace gibbous
