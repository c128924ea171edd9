// Every move asks the same question: how much does the posterior favour each cluster for this item? The
// Scorer answers it for all clusters at once, as the process's weight times each module's predictive.
#pragma once

#include <span>
#include <vector>

#include "gibbous/partition/module.hpp"
#include "gibbous/partition/process.hpp"
#include "partition/modules/score_kernels.hpp"

namespace gibbous {

/// A Data and clones of modules on it, for one chain or thread.
struct ClonedModel {
  ClonedModel(const Data& original, const std::vector<Similarity>& originals);
  /// False if some module had no clone.
  bool complete = true;
  Data data;
  std::vector<std::unique_ptr<Module>> owned;
  std::vector<Similarity> modules;
};

/// Throws std::invalid_argument for a null module, a bad power, or a built-in module on another Data.
void check_modules(const Data& data, const std::vector<Similarity>& modules);

/// A process and modules on one Data: the weight of every place that an item could go.
class Scorer : Data::Follower {
 public:
  /// Room in a score array beyond the K + 1 scores, for a caller's further candidates.
  static constexpr int kSpareScores = 8;

  /// The process is for a partition of `n_items` items; 0 means all of the Data's. To score new items one at
  /// a time, it is one more than those assigned.
  Scorer(Data& data, std::vector<Similarity> modules, const Process& process, int n_items = 0);

  Data& data() const { return data_; }
  const Process& process() const { return process_; }
  const std::vector<Similarity>& modules() const { return modules_; }
  /// Whether every module is an IncrementalModule that stands for itself.
  bool incremental() const { return incremental_; }
  /// Every module's table, if all are ContinuosCovariatesModules; otherwise none.
  std::span<const PoweredTable> tables() const { return all_tables_; }
  /// What a split or merge may carry along.
  std::span<ItemVariables* const> item_variables() const { return item_variables_; }
  /// Whether a module samples a missing value of any item.
  bool has_gaps() const { return has_gaps_; }

  double log_u() const { return log_u_; }
  void set_log_u(double log_u);

  /// The process's log weight for joining `size` others, and for opening a cluster beside `n_clusters`.
  double log_joining(int size) const { return log_joining_[size]; }
  double log_opening(int n_clusters) {
    const double known = log_opening_[n_clusters];
    return known == known ? known : work_out_opening(n_clusters);
  }
  /// The sum of log_joining over the sizes below `size`.
  double log_cohesion(int size) const { return log_cohesion_[size]; }
  /// The sum of all modules over all clusters.
  double log_similarity() const;

  /// The log weights of the item's joining each cluster and, last, opening one; valid until the next call.
  /// The item may be unassigned on the way, so read its label and K afterwards. If it is still alone in a
  /// cluster, that cluster has no weight, and opening one means staying.
  std::span<double> score(int item);
  /// Draws from the first `count` scores, which become weights. `likely` is a hint, or -1.
  int draw(int count, int likely, Rng& rng);
  /// A hint that the item will soon be scored.
  void prefetch(int item) const {
    for (const auto* tables : {&normals_, &students_}) {
      for (const PoweredTable& powered : *tables) __builtin_prefetch(powered.table->values + item);
    }
  }

 private:
  void on_move(int item, int from, int to) override;
  void on_cluster_removed(int label, int last) override;
  bool can_rebuild() const override { return true; }
  void rebuild() override;
  double work_out_opening(int n_clusters);
  void add_checked_gains(const Similarity& similarity, int item);

  Data& data_;
  std::vector<Similarity> modules_, others_, foreign_;  // all; incremental with no table; not incremental
  Process process_;
  int n_items_;
  bool incremental_ = true, has_gaps_ = false;
  double log_u_ = 0;
  std::vector<PoweredTable> normals_, students_, all_tables_;
  std::vector<ItemVariables*> item_variables_;
  std::vector<double> log_joining_, log_cohesion_, log_weights_, scores_;
  std::vector<double> log_opening_;  // by the number of clusters; NaN until it is needed
  const ScoreKernels& kernels_ = score_kernels();
};

}  // namespace gibbous
