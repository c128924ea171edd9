#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "core/checks.hpp"
#include "gibbous/partition/data.hpp"

namespace gibbous {
namespace {

/// The number of clusters, once the labels are known to be valid.
int count_clusters(const Eigen::VectorXi& labels) {
  const Eigen::Index n = labels.size();
  require(n >= 1, "allocations must have at least one item");
  std::vector<bool> used(n);
  int count = 0;
  for (Eigen::Index i = 0; i < n; ++i) {
    require(labels[i] >= -1 && labels[i] < n, "allocations[", i, "] is ", labels[i],
            ", but labels must be 0, ..., K - 1 with no gap, or -1 for unassigned");
    if (labels[i] >= 0) used[labels[i]] = true;
    count = std::max(count, labels[i] + 1);
  }
  for (int k = 0; k < count; ++k) {
    require(used[k], "allocations has no item with label ", k,
            ", but labels must be 0, ..., K - 1 with no gap");
  }
  return count;
}

[[noreturn]] void throw_index(const char* what, int index, int lowest, int highest) {
  throw std::out_of_range(std::string(what) + " index " + std::to_string(index) + " is not between " +
                          std::to_string(lowest) + " and " + std::to_string(highest));
}

}  // namespace

Data::Follower::~Follower() {
  if (followed_ != nullptr) std::erase(followed_->followers_, this);
}

void Data::Follower::follow(const Data& data) {
  if (followed_ != nullptr) std::erase(followed_->followers_, this);
  data.followers_.push_back(this);
  followed_ = &data;
}

Data::Data(const Eigen::VectorXi& allocations) { assign(allocations); }

Data::~Data() {
  for (Follower* follower : followers_) follower->followed_ = nullptr;
}

void Data::check_item(int i) const {
  if (i < 0 || i >= get_n()) throw_index("observation", i, 0, get_n() - 1);
}

void Data::check_cluster(int k, int lowest, int highest) const {
  if (k < lowest || k > highest) throw_index("cluster", k, lowest, highest);
}

Eigen::VectorXi Data::get_cluster_assignments(int k) const {
  check_cluster(k, 0, n_clusters_ - 1);
  Eigen::VectorXi sorted = Eigen::Map<const Eigen::VectorXi>(members_[k].data(), size(k));
  std::sort(sorted.data(), sorted.data() + sorted.size());
  return sorted;
}

int Data::get_cluster_size(int k) const {
  check_cluster(k, 0, n_clusters_ - 1);
  return size(k);
}

void Data::set_allocation(int i, int k) {
  check_item(i);
  check_cluster(k, -1, n_clusters_);
  const int from = labels_[i];
  if (from == k) return;
  if (from >= 0) {
    std::vector<int>& left = members_[from];
    position_[left.back()] = position_[i];
    left[position_[i]] = left.back();
    left.pop_back();
  }
  if (k == n_clusters_ && ++n_clusters_ == std::ssize(members_)) members_.emplace_back();
  if (k >= 0) {
    position_[i] = size(k);
    members_[k].push_back(i);
  }
  labels_[i] = k;
  for (Follower* follower : followers_) follower->on_move(i, from, k);
  if (from >= 0 && members_[from].empty()) remove_cluster(from);
}

void Data::remove_cluster(int label) {
  const int last = --n_clusters_;
  std::swap(members_[label], members_[last]);
  for (const int item : members_[label]) labels_[item] = label;
  for (Follower* follower : followers_) follower->on_cluster_removed(label, last);
}

void Data::assign(const Eigen::VectorXi& allocations) {
  n_clusters_ = count_clusters(allocations);
  labels_ = allocations;
  position_.resize(get_n());
  if (std::ssize(members_) <= n_clusters_) members_.resize(n_clusters_ + 1);
  for (auto& list : members_) list.clear();
  for (int i = 0; i < get_n(); ++i) {
    if (labels_[i] < 0) continue;
    position_[i] = size(labels_[i]);
    members_[labels_[i]].push_back(i);
  }
}

void Data::set_allocations(const Eigen::VectorXi& allocations) {
  require(allocations.size() == get_n(), "allocations has ", allocations.size(), " labels for ", get_n(),
          " items");
  if (std::ranges::all_of(followers_, [](const Follower* follower) { return follower->can_rebuild(); })) {
    assign(allocations);
    for (Follower* follower : followers_) follower->rebuild();
    return;
  }
  const Data wanted(allocations);
  while (n_clusters_ > 0) set_allocation(members_[n_clusters_ - 1].back(), -1);
  for (int k = 0; k < wanted.get_K(); ++k) {
    for (const int item : wanted.members(k)) set_allocation(item, k);
  }
}

double partition_entropy(const Data& data) {
  // Rounding each part to a grid makes the sum exact, so that it does not depend on the clusters' order.
  constexpr double kGrid = 0x1p44;
  double total = 0;
  for (int k = 0; k < data.get_K(); ++k) {
    const double share = static_cast<double>(data.size(k)) / data.get_n();
    total += static_cast<double>(static_cast<std::int64_t>(-kGrid * share * std::log(share)));
  }
  return total / kGrid;
}

}  // namespace gibbous
