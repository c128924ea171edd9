#include "gibbous/partition/modules/spatial.hpp"

#include <cmath>
#include <typeinfo>

#include "partition/modules/score_kernels.hpp"
#include "partition/positive.hpp"

namespace gibbous {

SpatialModule::SpatialModule(const Data& data_, const Graph& adjacency, double spatial_coefficient,
                             double pair_penalty)
    : IncrementalModule(data_, adjacency.n_nodes()),
      graph_(adjacency),
      coefficient_(spatial_coefficient),
      pair_penalty_(pair_penalty),
      sizes_(padded(adjacency.n_nodes() + 2)),
      draft_of_(adjacency.n_nodes()) {
  require(std::abs(coefficient_) <= kLargestValue, "spatial_coefficient must be finite, not ", coefficient_);
  require(std::abs(pair_penalty) <= kLargestValue, "pair_penalty must be finite, not ", pair_penalty);
  SpatialModule::rebuild();
}

void SpatialModule::rebuild() {
  for (int k = 0; k <= data.get_K() || sizes_[k] > 0; ++k) sizes_[k] = k < data.get_K() ? data.size(k) : 0;
}

void SpatialModule::on_move(int, int from, int to) {
  if (from >= 0) --sizes_[from];
  if (to >= 0) ++sizes_[to];
}

bool SpatialModule::is_incremental() const { return typeid(*this) == typeid(SpatialModule); }

std::unique_ptr<Module> SpatialModule::clone(const Data& other) const {
  if (!is_incremental()) return nullptr;
  return std::make_unique<SpatialModule>(other, graph_, coefficient_, pair_penalty_);
}

template <class Visit>
void SpatialModule::each_edge(int item, Visit&& visit) const {
  const std::span<const int> neighbours = graph_.neighbours(item);
  const std::span<const double> weights = graph_.weights(item);
  for (std::size_t e = 0; e < neighbours.size(); ++e) visit(neighbours[e], coefficient_ * weights[e]);
}

double SpatialModule::similarity_of(std::span<const int> items) const {
  std::vector<bool> inside(data.get_n());
  double total = 0;
  for (const int item : items) {
    each_edge(item, [&](int other, double reward) { total += inside[other] ? reward : 0; });
    inside[item] = true;
  }
  return total - penalty(static_cast<double>(items.size()));
}

double SpatialModule::reward_between(int first, int second) const {
  if (data.size(first) > data.size(second)) std::swap(first, second);
  double total = 0;
  for (const int item : data.members(first)) {
    each_edge(item, [&](int other, double reward) { total += data.label(other) == second ? reward : 0; });
  }
  return total;
}

double SpatialModule::cluster_similarity(int cluster) const {
  return reward_between(cluster, cluster) / 2 - penalty(data.size(cluster));
}

double SpatialModule::merge_gain(int first, int second) const {
  return reward_between(first, second) - pair_penalty_ * data.size(first) * data.size(second);
}

double SpatialModule::gain(int item, int cluster) const {
  double total = -pair_penalty_ * (data.size(cluster) - (data.label(item) == cluster));
  each_edge(item, [&](int other, double reward) { total += data.label(other) == cluster ? reward : 0; });
  return total;
}

void SpatialModule::add_gains(int item, double power, double* scores) const {
  const int own = data.label(item);
  const double others = own < 0 ? 0 : sizes_[own] - 1;
  score_kernels().add_differences(sizes_.data(), nullptr,
                                  {scores, data.get_K(), own, others, -power * pair_penalty_});
  each_edge(item, [&](int other, double reward) {
    if (data.label(other) >= 0) scores[data.label(other)] += power * reward;
  });
}

void SpatialModule::clear_drafts() {
  first_draft_ += 2;
  draft_sizes_ = {};
}

void SpatialModule::add_to_draft(int item, int draft) {
  draft_of_[item] = first_draft_ + draft;
  ++draft_sizes_[draft];
}

std::array<double, 2> SpatialModule::draft_gains(int item) const {
  std::array<double, 2> gains{-pair_penalty_ * draft_sizes_[0], -pair_penalty_ * draft_sizes_[1]};
  each_edge(item, [&](int other, double reward) {
    for (const int draft : {0, 1}) gains[draft] += draft_of_[other] == first_draft_ + draft ? reward : 0;
  });
  return gains;
}

}  // namespace gibbous
