#include "gibbous/partition/modules/distance.hpp"

#include <algorithm>
#include <cmath>
#include <typeinfo>
#include <utility>

#include "core/log_gamma.hpp"
#include "partition/modules/distance_kernels.hpp"
#include "partition/positive.hpp"

namespace gibbous {
namespace {

/// Counting afresh once in so many moves for each item bounds the drift, at a small share of a pass for each.
constexpr int kMovesBetweenCounts = 32;

DistanceLaw checked_law(DistanceLaw law, const char* shape, const char* rate_shape, const char* rate_rate) {
  return {checked_positive(law.shape, shape, kLargestShape),
          checked_positive(law.rate_shape, rate_shape, kLargestShape),
          checked_positive(law.rate_rate, rate_rate)};
}

std::shared_ptr<const Eigen::MatrixXd> checked_distances(Eigen::MatrixXd d) {
  require(d.rows() == d.cols(), "distances must be square, not ", d.rows(), " by ", d.cols());
  for (Eigen::Index i = 0; i < d.rows(); ++i) {
    require(d(i, i) == 0, "distances[", i, ", ", i, "] is ", d(i, i), ", but the diagonal must be 0");
    for (Eigen::Index j = i + 1; j < d.rows(); ++j) {
      require(d(i, j) >= 1 / kLargestValue && d(i, j) <= kLargestValue, "distances[", i, ", ", j, "] is ",
              d(i, j), ", but two items must have a positive, finite distance; give duplicates a small one");
      require(std::abs(d(i, j) - d(j, i)) <= 1e-6 * d(i, j), "distances[", i, ", ", j, "] is ", d(i, j),
              " and distances[", j, ", ", i, "] is ", d(j, i), ", but the matrix must be symmetric");
      d(j, i) = d(i, j);
    }
  }
  return std::make_shared<const Eigen::MatrixXd>(std::move(d));
}

double pairs_in(double size) { return size * (size - 1) / 2; }

/// Of a block of `count` distances.
double log_marginal(const DistanceLaw& law, double count, double sum, double log_sum) {
  if (count == 0) return 0;
  const double shape = law.rate_shape + count * law.shape;
  return (law.shape - 1) * log_sum - count * log_gamma(law.shape) + law.rate_shape * std::log(law.rate_rate) -
         log_gamma(law.rate_shape) + log_gamma(shape) - shape * std::log(law.rate_rate + sum);
}

}  // namespace

void DistanceModule::Sums::add(const Sums& more, double sign) {
  peak = std::max(peak, sum);
  sum += sign * more.sum;
  log_sum += sign * more.log_sum;
}

DistanceModule::DistanceModule(const Data& data_, std::shared_ptr<const Eigen::MatrixXd> distances,
                               DistanceLaw within, std::optional<DistanceLaw> between)
    : IncrementalModule(data_, distances->rows()),
      distances_(std::move(distances)),
      within_(checked_law(within, "delta1", "alpha", "beta")) {
  if (between) between_ = checked_law(*between, "delta2", "zeta", "gamma");
  DistanceModule::rebuild();
}

DistanceModule::DistanceModule(const Data& data_, Eigen::MatrixXd distances, double delta1, double alpha,
                               double beta)
    : DistanceModule(data_, checked_distances(std::move(distances)), {delta1, alpha, beta}, std::nullopt) {}

DistanceModule::DistanceModule(const Data& data_, Eigen::MatrixXd distances, double delta1, double alpha,
                               double beta, double delta2, double zeta, double gamma)
    : DistanceModule(data_, checked_distances(std::move(distances)), {delta1, alpha, beta},
                     DistanceLaw{delta2, zeta, gamma}) {}

bool DistanceModule::is_incremental() const { return typeid(*this) == typeid(DistanceModule); }

std::unique_ptr<Module> DistanceModule::clone(const Data& other) const {
  if (!is_incremental()) return nullptr;
  return std::unique_ptr<Module>(new DistanceModule(other, distances_, within_, between_));
}

// Blocks

std::span<const int> DistanceModule::members(int group) const {
  return group < 0 ? std::span<const int>(drafts_[group + kDrafts]) : data.members(group);
}

const DistanceModule::Sums& DistanceModule::block(int first, int second) const {
  const std::size_t row = std::max(first, second) + kDrafts, column = std::min(first, second) + kDrafts;
  return blocks_[between_ ? row * (row + 1) / 2 + column : row];
}

DistanceModule::Sums& DistanceModule::block(int first, int second) {
  return const_cast<Sums&>(std::as_const(*this).block(first, second));
}

template <class Visit>
void DistanceModule::each_partner(int cluster, Visit&& visit) const {
  if (!between_) return visit(cluster);
  for (int other = 0; other < data.get_K(); ++other) visit(other);
}

DistanceModule::Sums DistanceModule::sums_to(int item, std::span<const int> others) const {
  double out[2];
  distance_kernels().sums(distances_->col(item).data(), others.data(), static_cast<int>(others.size()), out);
  return {out[0], out[1]};
}

/// `except` is left out of the first group.
DistanceModule::Sums DistanceModule::count_block(int first, int second, int except) const {
  std::vector<int> items(members(first).begin(), members(first).end());
  std::erase(items, except);
  Sums total;
  for (std::size_t j = 0; j < items.size(); ++j) {
    total.add(sums_to(items[j], first == second ? std::span<const int>(items).first(j) : members(second)));
  }
  return total;
}

void DistanceModule::rebuild() {
  const std::size_t rows = data.get_K() + 1 + kDrafts;
  blocks_.assign(between_ ? rows * (rows + 1) / 2 : rows, {});
  for (int k = 0; k < data.get_K(); ++k) {
    each_partner(k, [&](int other) {
      if (other <= k) block(k, other) = count_block(k, other);
    });
  }
  measured_ = -1;
  moves_since_count_ = 0;
}

/// The one pass over an item's distances. The result stands until another item moves. For drafts, the
/// clusters that they would replace are out of play: those of this item and of the drafts' first ones.
void DistanceModule::measure(int item, bool for_drafts) const {
  if (measured_ == item && measured_for_drafts_ == for_drafts) return;
  groups_.clear();
  if (for_drafts) groups_ = {-kDrafts, 1 - kDrafts};
  const auto is_replaced = [&](int k) {
    const auto began_in = [&](const std::vector<int>& draft) {
      return !draft.empty() && data.label(draft[0]) == k;
    };
    return !between_ || data.label(item) == k || std::ranges::any_of(drafts_, began_in);
  };
  for (int k = 0; k < data.get_K(); ++k) {
    if (!for_drafts || !is_replaced(k)) groups_.push_back(k);
  }
  reach_.assign(data.get_K() + 1 + kDrafts, {});
  for (const int group : groups_) reach_[group + kDrafts] = sums_to(item, members(group));
  measured_ = item;
  measured_for_drafts_ = for_drafts;
}

/// The block of the measured item's cluster and another, without that item.
DistanceModule::Sums DistanceModule::block_without(int item, int own, int other) const {
  Sums rest = block(own, other);
  rest.add(reach(other), -1);
  return rest.peak > kMostCancellation * (rest.sum + law(own, other).rate_rate)
             ? count_block(own, other, item)
             : rest;
}

void DistanceModule::on_move(int item, int from, int to) {
  if (++moves_since_count_ / kMovesBetweenCounts > data.get_n()) return DistanceModule::rebuild();
  const std::size_t rows = data.get_K() + 1 + kDrafts;
  blocks_.resize(std::max(blocks_.size(), between_ ? rows * (rows + 1) / 2 : rows));
  measure(item, false);
  if (from >= 0) {
    each_partner(from, [&](int other) {
      Sums& sums = block(from, other);
      sums.add(reach(other), -1);
      if (other == to) sums.add(reach(from));
      if (sums.peak > kMostCancellation * (sums.sum + law(from, other).rate_rate))
        sums = count_block(from, other);
    });
  }
  if (to >= 0) {
    each_partner(to, [&](int other) {
      if (other != from) block(to, other).add(reach(other));
    });
  }
  measured_ = -1;
}

void DistanceModule::on_cluster_removed(int label, int last) {
  block(label, label) = block(last, last);
  for (int other = 0; between_ && other < last; ++other) {
    if (other != label) block(label, other) = block(last, other);
  }
  for (int other = between_ ? 0 : last; other <= last; ++other) block(last, other) = {};
}

// Scores

double DistanceModule::block_score(int first, int second) const {
  const double size = data.size(first), count = first == second ? pairs_in(size) : size * data.size(second);
  return log_marginal(law(first, second), count, block(first, second).sum, block(first, second).log_sum);
}

double DistanceModule::similarity_of(std::span<const int> items) const {
  Sums total;
  for (std::size_t j = 0; j < items.size(); ++j) total.add(sums_to(items[j], items.first(j)));
  return log_marginal(within_, pairs_in(static_cast<double>(items.size())), total.sum, total.log_sum);
}

double DistanceModule::compute_similarity_cls(int cls_idx, bool old_allo) const {
  require(!old_allo || !between_,
          "with repulsion a cluster's score depends on all the others, so old_allo cannot give it: build the "
          "module on a Data that holds the old state");
  return IncrementalModule::compute_similarity_cls(cls_idx, old_allo);
}

double DistanceModule::cluster_similarity(int cluster) const {
  return (loss_without(cluster) + block_score(cluster, cluster)) / 2;
}

double DistanceModule::loss_without(int cluster) const {
  double total = 0;
  each_partner(cluster, [&](int other) { total += block_score(cluster, other); });
  return total;
}

double DistanceModule::merge_gain(int first, int second) const {
  Sums own = between_ ? block(first, second) : count_block(first, second);
  own.add(block(first, first));
  own.add(block(second, second));
  const double size = data.size(first) + data.size(second);
  double total = log_marginal(within_, pairs_in(size), own.sum, own.log_sum) - loss_without(first) -
                 loss_without(second);
  for (int other = 0; between_ && other < data.get_K(); ++other) {
    if (other == first || other == second) continue;
    Sums shared = block(first, other);
    shared.add(block(second, other));
    total += log_marginal(*between_, size * data.size(other), shared.sum, shared.log_sum);
  }
  return between_ ? total + block_score(first, second) : total;  // both losses counted the block they share
}

/// scores[g - first] += power * the measured item's gain in group g, from `first` to `last`. It is in group
/// `own`, if that is among those in play. Joining g adds the item's distances to each of g's blocks.
void DistanceModule::add_group_gains(int item, int own, int first, int last, double power,
                                     double* scores) const {
  const int most = padded(2 * (between_ ? static_cast<int>(groups_.size()) : last - first + 1));
  work_.resize(2 * most);
  double *shapes = work_.data(), *rates = shapes + most;
  const auto size_of = [&](int group) { return static_cast<double>(members(group).size()) - (group == own); };
  const double log_gammas[2] = {log_gamma(within_.shape), between_ ? log_gamma(between_->shape) : 0};
  int used = 0;
  const auto add_block = [&](int group, int other) {
    const DistanceLaw& its = law(group, other);
    const double size = size_of(group), added = size_of(other);
    const double before = group == own   ? block_without(item, own, other).sum
                          : other == own ? block_without(item, own, group).sum
                                         : block(group, other).sum;
    shapes[used] = its.rate_shape + its.shape * (group == other ? pairs_in(size) : size * added);
    rates[used] = its.rate_rate + std::max(before, 0.0);
    shapes[used + 1] = shapes[used] + its.shape * added;
    rates[used + 1] = rates[used] + reach(other).sum;
    used += 2;
    scores[group - first] +=
        power * ((its.shape - 1) * reach(other).log_sum - added * log_gammas[group != other]);
  };
  for (int group = first; group <= last; ++group) {
    if (!between_) {
      add_block(group, group);
      continue;
    }
    used = 0;
    for (const int other : groups_) add_block(group, other);
    distance_kernels().log_gamma_integrals(shapes, rates, used);
    double total = 0;
    for (int j = 0; j < used; j += 2) total += shapes[j + 1] - shapes[j];
    scores[group - first] += power * total;
  }
  if (between_) return;
  distance_kernels().log_gamma_integrals(shapes, rates, used);
  for (int j = 0; j < used; j += 2) scores[j / 2] += power * (shapes[j + 1] - shapes[j]);
}

double DistanceModule::gain(int item, int cluster) const {
  measure(item, false);
  double total = 0;
  add_group_gains(item, data.label(item) < 0 ? kNoGroup : data.label(item), cluster, cluster, 1, &total);
  return total;
}

void DistanceModule::add_gains(int item, double power, double* scores) const {
  measure(item, false);
  add_group_gains(item, data.label(item) < 0 ? kNoGroup : data.label(item), 0, data.get_K(), power, scores);
}

void DistanceModule::clear_drafts() {
  for (int group = -kDrafts; group < 0; ++group) {
    drafts_[group + kDrafts].clear();
    block(group, group) = {};
    for (int other = group; between_ && other < data.get_K(); ++other) block(group, other) = {};
  }
  measured_ = -1;
}

void DistanceModule::add_to_draft(int item, int draft) {
  measure(item, true);
  const int group = draft - kDrafts;
  for (const int other : groups_) {
    if (between_ || other == group) block(group, other).add(reach(other));
  }
  drafts_[draft].push_back(item);
  measured_ = -1;
}

std::array<double, 2> DistanceModule::draft_gains(int item) const {
  measure(item, true);
  std::array<double, 2> gains{};
  add_group_gains(item, kNoGroup, -kDrafts, -1, 1, gains.data());
  return gains;
}

}  // namespace gibbous
