// A module gives each cluster S a similarity g(S), which multiplies the probability of the partition
// (Müller, Quintana and Rosner 2011). All values are logarithms, and an empty cluster has 0.
#pragma once

#include <Eigen/Core>
#include <array>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "gibbous/core/random.hpp"
#include "gibbous/partition/data.hpp"

namespace gibbous {

class ResponseModel;

/// Override the three compute_similarity methods. The samplers unassign an item before they score it.
/// To keep running statistics, call follow(data) and override the hooks of Data::Follower.
class Module : public Data::Follower {
 public:
  using ClusterMembers = std::unordered_map<int, std::vector<int>>;

  explicit Module(const Eigen::VectorXi* old_allocations_provider_ = nullptr,
                  const ClusterMembers* old_cluster_members_provider_ = nullptr)
      : old_allocations_provider(old_allocations_provider_),
        old_cluster_members_provider(old_cluster_members_provider_) {}

  /// log g of a cluster: of the Data, or with `old_allo` of the state that a provider holds.
  virtual double compute_similarity_cls(int cls_idx, bool old_allo = false) const = 0;
  /// log g(S with the item) - log g(S without it). A `cls_idx` of -1 or K is a new cluster.
  virtual double compute_similarity_obs(int obs_idx, int cls_idx) const = 0;
  /// The same for each of the K clusters.
  virtual Eigen::VectorXd compute_similarity_obs(int obs_idx) const = 0;

  /// True if the module also scores pairs of clusters. Each cluster's log g then holds half of each of its
  /// pairs, and an item's gain is the change in the sum of log g over all clusters.
  virtual bool couples_clusters() const { return false; }

  /// The module reads through these pointers, and does not own them. If both are set, the later counts.
  void set_old_allocations_provider(const Eigen::VectorXi* provider) {
    old_allocations_provider = provider;
    allocations_are_later_ = true;
  }
  void set_old_cluster_members_provider(const ClusterMembers* provider) {
    old_cluster_members_provider = provider;
    allocations_are_later_ = false;
  }

  /// The same module, with no providers, on another Data of the same items. Chains run side by side only if
  /// all can be cloned.
  virtual std::unique_ptr<Module> clone(const Data& /*data*/) const { return nullptr; }

  /// A module may have parameters that all clusters share. Once an iteration, with every item assigned, it
  /// updates them given the partition.
  virtual void resample(Rng& /*rng*/) {}
  virtual Eigen::VectorXd parameters() const { return {}; }
  virtual void set_parameters(const Eigen::VectorXd& /*values*/) {}
  /// Called in each iteration of warm-up, and never later, so that a module may adapt its proposals.
  /// `progress` rises to 1, and until then the module may even ease its similarity.
  virtual void tune(double /*progress*/) {}
  /// Called once a stored draw's labels and parameters are set, to draw again what a draw does not hold, such
  /// as a variable for each item.
  virtual void resume(Rng& /*rng*/) {}
  /// A power would change the law that resample() must draw from. So a module with parameters can have one
  /// only by taking it over, and returning true: each item's likelihood is then raised to it, inside the
  /// marginal.
  virtual bool temper(double /*power*/) { return false; }

  /// A module that samples an item's missing values would hold it in its cluster by them. So the samplers
  /// also unassign such an item and release it: its gains then have those values integrated out, and the
  /// module draws them from `rng` when the item is next assigned.
  virtual bool has_gaps(int /*item*/) const { return false; }
  virtual void release(int /*item*/, Rng& /*rng*/) {}

  /// Not null if the module holds a response that can be predicted.
  virtual const ResponseModel* as_response() const { return nullptr; }

 protected:
  /// The members of a cluster of the old state of `n_items` items.
  std::vector<int> old_members(int cls_idx, int n_items) const;

  const Eigen::VectorXi* old_allocations_provider;
  const ClusterMembers* old_cluster_members_provider;

 private:
  bool allocations_are_later_ = false;
};

/// A module and the power to which its similarity is raised.
struct Similarity {
  Similarity(Module* module_, double power_ = 1) : module(module_), power(power_) {}
  Module* module;
  double power;
};

class ItemVariables;
struct PredictiveTable;

/// A module with running statistics. If all modules of a model are such, the samplers score an item where it
/// stands, try splits on two draft clusters, and touch the Data only for a move that is accepted.
/// The methods that this class adds do not check their indices.
class IncrementalModule : public Module {
 public:
  double compute_similarity_cls(int cls_idx, bool old_allo = false) const override;
  double compute_similarity_obs(int obs_idx, int cls_idx) const override;
  Eigen::VectorXd compute_similarity_obs(int obs_idx) const override;
  bool can_rebuild() const override { return is_incremental(); }

  /// Whether the methods below stand for the three above. The built-in modules say no in a subclass, whose
  /// overrides would otherwise be passed by.
  virtual bool is_incremental() const = 0;
  bool is_on(const Data& other) const { return followed() == &other; }

  /// log g of any set of items, and of a current cluster.
  virtual double similarity_of(std::span<const int> items) const = 0;
  virtual double cluster_similarity(int cluster) const { return similarity_of(data.members(cluster)); }
  /// How far the sum of log g over clusters would fall without this cluster's items.
  virtual double loss_without(int cluster) const { return cluster_similarity(cluster); }
  /// log g(S with the item) - log g(S without it), for a cluster from 0 to K.
  virtual double gain(int item, int cluster) const = 0;
  /// scores[k] += power * gain(item, k) for k from 0 to K. `scores` has room up to the next multiple of
  /// eight, which may be overwritten.
  virtual void add_gains(int item, double power, double* scores) const;
  /// Where not null, the samplers read the gains from this, with those of all other such modules at once.
  virtual const PredictiveTable* predictive_table() const { return nullptr; }
  /// log g of the union of two clusters, less that of each.
  virtual double merge_gain(int first, int second) const = 0;

  /// Drafts are two trial clusters, into which a split or merge deals the items of the clusters that it would
  /// replace.
  virtual void clear_drafts() = 0;
  virtual void add_to_draft(int item, int draft) = 0;
  /// The gains of an item that is in neither draft.
  virtual std::array<double, 2> draft_gains(int item) const = 0;
  /// Where not null, a split or merge may change these along with the items' clusters.
  virtual ItemVariables* item_variables() { return nullptr; }

 protected:
  /// Throws std::invalid_argument unless `n_values` is the number of items.
  IncrementalModule(const Data& data_, Eigen::Index n_values,
                    const Eigen::VectorXi* old_allocations = nullptr,
                    const ClusterMembers* old_cluster_members = nullptr);

  const Data& data;

 private:
  void check_data_lives() const;
};

}  // namespace gibbous
