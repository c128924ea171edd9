#include "gibbous/partition/module.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "core/checks.hpp"
#include "core/simd/dispatch.hpp"

namespace gibbous {

std::vector<int> Module::old_members(int cls_idx, int n_items) const {
  require(old_cluster_members_provider != nullptr || old_allocations_provider != nullptr,
          "old_allo needs a provider: call set_old_allocations_provider or set_old_cluster_members_provider");
  const std::string cluster = "old cluster " + std::to_string(cls_idx);
  std::vector<int> members;
  if (old_allocations_provider != nullptr &&
      (allocations_are_later_ || old_cluster_members_provider == nullptr)) {
    const Eigen::VectorXi& labels = *old_allocations_provider;
    require(labels.size() == n_items, "the old allocations have ", labels.size(), " labels for ", n_items,
            " items");
    if (cls_idx < 0 || cls_idx > labels.maxCoeff()) throw std::out_of_range("there is no " + cluster);
    for (int i = 0; i < n_items; ++i) {
      if (labels[i] == cls_idx) members.push_back(i);
    }
    return members;
  }
  const auto found = old_cluster_members_provider->find(cls_idx);
  if (found == old_cluster_members_provider->end()) throw std::out_of_range("there is no " + cluster);
  members = found->second;
  std::ranges::sort(members);
  if (!members.empty() && (members.front() < 0 || members.back() >= n_items)) {
    throw std::out_of_range(cluster + " has a member that is not between 0 and " +
                            std::to_string(n_items - 1));
  }
  require(std::ranges::adjacent_find(members) == members.end(), cluster, " lists a member twice");
  return members;
}

IncrementalModule::IncrementalModule(const Data& data_, Eigen::Index n_values,
                                     const Eigen::VectorXi* old_allocations,
                                     const ClusterMembers* old_cluster_members)
    : Module(old_allocations, old_cluster_members), data(data_) {
  require(n_values == data.get_n(), "the module has ", n_values, " items, but data has ", data.get_n());
  follow(data);
}

void IncrementalModule::check_data_lives() const {
  if (followed() == nullptr) throw std::logic_error("the module's Data has been destroyed");
}

double IncrementalModule::compute_similarity_cls(int cls_idx, bool old_allo) const {
  check_data_lives();
  if (old_allo) return similarity_of(old_members(cls_idx, data.get_n()));
  data.check_cluster(cls_idx, 0, data.get_K() - 1);
  return cluster_similarity(cls_idx);
}

double IncrementalModule::compute_similarity_obs(int obs_idx, int cls_idx) const {
  check_data_lives();
  data.check_item(obs_idx);
  data.check_cluster(cls_idx, -1, data.get_K());
  return gain(obs_idx, cls_idx < 0 ? data.get_K() : cls_idx);
}

Eigen::VectorXd IncrementalModule::compute_similarity_obs(int obs_idx) const {
  check_data_lives();
  data.check_item(obs_idx);
  Eigen::VectorXd gains = Eigen::VectorXd::Zero(padded(data.get_K() + 1));
  add_gains(obs_idx, 1, gains.data());
  return gains.head(data.get_K());
}

void IncrementalModule::add_gains(int item, double power, double* scores) const {
  for (int k = 0; k <= data.get_K(); ++k) scores[k] += power * gain(item, k);
}

}  // namespace gibbous
