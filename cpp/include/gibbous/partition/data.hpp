// The state that every partition sampler changes: which cluster each item is in. Modules follow it, so that
// their statistics are updated when an item moves and need not be counted again.
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace gibbous {

/// A partition of n items into clusters 0, ..., K - 1, none of them empty. An item labelled -1 is unassigned.
/// A bad index throws std::out_of_range.
class Data {
 public:
  /// Something that keeps statistics in step with a Data. Either of the two may be destroyed first.
  class Follower {
   public:
    Follower() = default;
    Follower(const Follower&) = delete;
    Follower& operator=(const Follower&) = delete;
    virtual ~Follower();

    /// `item` has moved. Either label may be -1; `to` may be new, and `from` may now be empty.
    virtual void on_move(int /*item*/, int /*from*/, int /*to*/) {}
    /// Follows a move that emptied `label`: cluster `last` now has that label, unless the two are equal.
    virtual void on_cluster_removed(int /*label*/, int /*last*/) {}
    /// If every follower can rebuild, set_allocations() calls rebuild() and reports no single moves.
    virtual bool can_rebuild() const { return false; }
    virtual void rebuild() {}

   protected:
    /// Starts the calls above.
    void follow(const Data& data);
    /// The Data that is followed: null before follow(), and once that Data is destroyed.
    const Data* followed() const { return followed_; }

   private:
    friend class Data;
    const Data* followed_ = nullptr;
  };

  /// Throws std::invalid_argument unless the labels in use are 0, ..., K - 1 with no gap.
  explicit Data(const Eigen::VectorXi& allocations);
  /// A copy has no followers.
  Data(const Data& other) : Data(other.labels_) {}
  Data& operator=(const Data&) = delete;
  ~Data();

  int get_n() const { return static_cast<int>(labels_.size()); }
  int get_K() const { return n_clusters_; }
  const Eigen::VectorXi& get_allocations() const { return labels_; }
  /// The members of cluster k, in increasing order.
  Eigen::VectorXi get_cluster_assignments(int k) const;
  int get_cluster_size(int k) const;

  /// Moves item i to cluster k. K opens a cluster and -1 unassigns; an emptied cluster's label goes to the
  /// last one.
  void set_allocation(int i, int k);
  void set_allocations(const Eigen::VectorXi& allocations);

  /// Unchecked. `members` is in no order, and lasts until the next move; cluster K is there, and empty.
  int label(int i) const { return labels_[i]; }
  int size(int k) const { return static_cast<int>(members_[k].size()); }
  std::span<const int> members(int k) const { return members_[k]; }

  void check_item(int i) const;
  /// Throws unless lowest <= k <= highest.
  void check_cluster(int k, int lowest, int highest) const;

 private:
  void assign(const Eigen::VectorXi& allocations);
  void remove_cluster(int label);

  Eigen::VectorXi labels_;
  std::vector<int> position_;              // of each item among its cluster's members
  std::vector<std::vector<int>> members_;  // more than K lists; the spare ones keep their room
  int n_clusters_ = 0;
  mutable std::vector<Follower*> followers_;
};

/// The entropy of the clusters' shares of the items, in nats.
double partition_entropy(const Data& data);

}  // namespace gibbous
