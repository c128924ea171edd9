#include "partition/modules/effect.hpp"

#include <cmath>

#include "partition/modules/score_kernels.hpp"

namespace gibbous {

EffectModule::EffectModule(const Data& data_)
    : IncrementalModule(data_, data_.get_n()),
      items_(data_.get_n()),
      precisions_(padded(data_.get_n() + 2)),
      linears_(precisions_.size()) {}

void EffectModule::set(std::span<const double> precision, std::span<const double> linear, double sigma) {
  variance_ = sigma * sigma;
  for (std::size_t i = 0; i < items_.size(); ++i) items_[i] = {precision[i], linear[i]};
  rebuild();
}

double EffectModule::log_marginal(const Quadratic& likelihood) const {
  const double shrinkage = 1 + variance_ * likelihood.precision;
  return 0.5 * (variance_ * likelihood.linear * likelihood.linear / shrinkage - std::log(shrinkage));
}

double EffectModule::draw_effect(const Quadratic& likelihood, Rng& rng) const {
  const double variance = variance_ / (1 + variance_ * likelihood.precision);
  return variance * likelihood.linear + std::sqrt(variance) * rng.normal();
}

Quadratic EffectModule::sum_of(std::span<const int> items, int except) const {
  Quadratic sum;
  for (const int item : items) {
    if (item != except) sum = sum + items_[item];
  }
  return sum;
}

/// By subtraction, unless the item is nearly all of the sum.
Quadratic EffectModule::without(int item, int cluster) const {
  const Quadratic sum = of_cluster(cluster), own = items_[item];
  if (sum.precision - own.precision < 1e-3 * sum.precision) return sum_of(data.members(cluster), item);
  return {sum.precision - own.precision, sum.linear - own.linear};
}

void EffectModule::rebuild() {
  for (int k = 0; k <= data.get_K(); ++k) keep(k, sum_of(data.members(k)));
}

void EffectModule::on_move(int item, int from, int to) {
  if (from >= 0) keep(from, without(item, from));
  if (to >= 0) keep(to, of_cluster(to) + items_[item]);
  keep(data.get_K(), {});
}

void EffectModule::on_cluster_removed(int label, int last) {
  keep(label, of_cluster(last));
  keep(last, {});
}

double EffectModule::gain(int item, int cluster) const {
  if (data.label(item) == cluster) return cluster_similarity(cluster) - log_marginal(without(item, cluster));
  return log_marginal(of_cluster(cluster) + items_[item]) - cluster_similarity(cluster);
}

void EffectModule::add_gains(int item, double power, double* scores) const {
  const int own = data.label(item);
  score_kernels().add_effect_gains(precisions_.data(), linears_.data(), items_[item].precision,
                                   items_[item].linear, variance_,
                                   {scores, data.get_K() + 1, own, own < 0 ? 0 : gain(item, own), power});
}

double EffectModule::merge_gain(int first, int second) const {
  return log_marginal(of_cluster(first) + of_cluster(second)) - cluster_similarity(first) -
         cluster_similarity(second);
}

std::array<double, 2> EffectModule::draft_gains(int item) const {
  const auto gain_in = [&](const Scored& draft) {
    return log_marginal(draft.sum + items_[item]) - draft.similarity;
  };
  return {gain_in(drafts_[0]), gain_in(drafts_[1])};
}

}  // namespace gibbous
