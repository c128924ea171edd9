#include "partition/modules/gaussian/item_scales.hpp"

#include <cmath>

#include "gibbous/core/vector_math.hpp"

namespace gibbous {
namespace {

constexpr int kFittingSteps = 3;
/// An item gains about Var(change in its squared distance) / (4 (t + d)). This bounds nearly all such gains.
constexpr double kMostPerItem = 5, kMostBeside = 3;

}  // namespace

double ItemScales::most_gain(int n_items) const {
  return kMostBeside + kMostPerItem * n_items / (tails_ + 2 + n_modelled());
}

double ItemScales::log_marginal(const Grouping& grouping, const std::vector<double>& scales) {
  work_ = scales;
  for (double& weight : work_) weight *= rows_.shape.power;
  trial_.recount(values_.data(), grouping.labels, work_.data(), grouping.n_clusters);
  return trial_.factor();
}

// EM, with each cluster's weights scaled to a mean of 1, which hastens it (Kent, Tyler and Vardi 1994). The
// result need not be the best fit, but must depend on nothing that the move changes beside the grouping.
void ItemScales::fit(Grouping& grouping) {
  const int n = static_cast<int>(items_.size()), width = rows_.shape.width;
  std::vector<double>& weights = grouping.weights = first_weights_;
  for (int step = 0; step < kFittingSteps; ++step) {
    log_marginal(grouping, weights);
    for (int k = 0; k < grouping.n_clusters; ++k) {
      trial_.typical(k, one_whitening_);
      whitenings_.block(0, k * width, n_modelled(), width) = one_whitening_.transpose();
    }
    gram_kernels().squared_norms(rows_.shape, values_.data(), n, grouping.labels.data(), whitenings_.data(),
                                 weights.data());
    for (double& weight : weights) weight = 1 / (tails_ + 2 + rows_.shape.power * weight);
    double sums[2] = {};
    for (int i = 0; i < n; ++i) sums[0] += weights[i], sums[1] += weights[i] * grouping.labels[i];
    const double factors[2] = {trial_.count(0) / (sums[0] - sums[1]), trial_.count(1) / sums[1]};
    for (int i = 0; i < n; ++i) weights[i] *= factors[grouping.labels[i]];
  }
}

double ItemScales::carry(std::span<const int> items, std::span<const int> sides, bool splitting) {
  items_.clear(), values_.clear(), first_weights_.clear(), former_.clear(), split_.labels.clear();
  for (std::size_t k = 0; k < items.size(); ++k) {
    const int item = items[k];
    if (rows_.present[item] == 0) continue;
    items_.push_back(item);
    values_.insert(values_.end(), rows_.row(item), rows_.row(item) + rows_.shape.stride);
    first_weights_.push_back(rows_.taming_scale(item));
    former_.push_back(rows_.scales[item]);
    split_.labels.push_back(sides[k]);
  }
  const std::size_t n = items_.size();
  merged_.labels.assign(n, 0);
  whitenings_.setZero(padded(n_modelled()), 2 * rows_.shape.width);
  one_whitening_.resize(rows_.shape.width, n_modelled());
  trial_.share_prior(clusters_);
  Grouping &from = splitting ? merged_ : split_, &to = splitting ? split_ : merged_;
  fit(from);
  fit(to);

  carried_.resize(n);
  for (std::size_t i = 0; i < n; ++i) carried_[i] = former_[i] * (work_[i] = to.weights[i] / from.weights[i]);
  log_in_place(work_);
  const double t = tails_ + 2, exponent = t + rows_.shape.power * n_modelled();
  double own = 0;  // from the prior of u, the normals' constants and the Jacobian
  for (std::size_t i = 0; i < n; ++i) own += 0.5 * (exponent * work_[i] - t * (carried_[i] - former_[i]));
  const double gain = own + log_marginal(to, carried_) - log_marginal(to, former_);
  const double reverse_gain = log_marginal(from, former_) - log_marginal(from, carried_) - own;
  const double most = most_gain(static_cast<int>(items.size()));
  return gain <= most && reverse_gain <= most ? gain : -HUGE_VAL;
}

void ItemScales::exchange() {
  for (std::size_t i = 0; i < items_.size(); ++i) {
    std::swap(rows_.scales[items_[i]], carried_[i]);
    rows_.weights[items_[i]] = rows_.shape.power * rows_.scales[items_[i]];
  }
}

void ItemScales::keep() {
  exchange();
  rows_.reweigh();
  clusters_.recount(data_.get_allocations().data(), data_.get_K());
  clusters_.factor();
  clusters_.publish();
}

}  // namespace gibbous
