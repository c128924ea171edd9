#include "mcmc/columns.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace gibbous {

void OrderStatistics::reset(std::span<const double> values, double lowest, double highest) {
  values_ = values;
  lowest_ = lowest;
  highest_ = highest;
}

void OrderStatistics::assign_buckets(int n_buckets) {
  const double lowest = lowest_, scale = (n_buckets - 1) / (highest_ - lowest_);
  bucket_.assign(values_.size(), 0);
  if (!(scale > 0 && std::isfinite(scale))) return;
  for (std::size_t i = 0; i < values_.size(); ++i)
    bucket_[i] = static_cast<int>((values_[i] - lowest) * scale);
}

void OrderStatistics::sort(std::vector<int>& order) {
  const int n = static_cast<int>(values_.size());
  const int bits = std::min(15, static_cast<int>(std::bit_width(values_.size())) / 2 + 4), radix = 1 << bits;
  assign_buckets(radix * radix);
  start_.assign(2 * radix, 0);
  int *low = start_.data(), *high = low + radix;
  for (const int bucket : bucket_) ++low[bucket & (radix - 1)], ++high[bucket >> bits];
  std::exclusive_scan(low, high, low, 0);
  std::exclusive_scan(high, high + radix, high, 0);
  spare_.resize(n);
  order.resize(n);
  for (int i = 0; i < n; ++i) spare_[low[bucket_[i] & (radix - 1)]++] = i;
  for (const int i : spare_) order[high[bucket_[i] >> bits]++] = i;

  for (int k = 1; k < n; ++k) {  // finish the buckets that are out of order
    if (values_[order[k - 1]] <= values_[order[k]]) continue;
    int first = k - 1;
    while (first > 0 && bucket_[order[first - 1]] == bucket_[order[k]]) --first;
    while (k + 1 < n && bucket_[order[k + 1]] == bucket_[order[first]]) ++k;
    std::sort(order.begin() + first, order.begin() + k + 1,
              [this](int a, int b) { return values_[a] < values_[b]; });
  }
}

void OrderStatistics::quantiles(std::span<const double> probabilities, std::span<double> out) {
  if (probabilities.empty()) return;
  const int n = static_cast<int>(values_.size()), n_buckets = std::min(n / 8 + 2, 1 << 14);
  assign_buckets(n_buckets);
  start_.assign(n_buckets + 1, 0);
  for (const int bucket : bucket_) ++start_[bucket + 1];
  std::partial_sum(start_.begin(), start_.end(), start_.begin());

  // Only the buckets that hold a wanted rank are sorted.
  const auto bucket_of = [&](int rank) {
    return std::ranges::upper_bound(start_, rank) - start_.begin() - 1;
  };
  wanted_.assign(n_buckets, false);
  for (const double probability : probabilities) {
    const double position = probability * (n - 1);
    wanted_[bucket_of(static_cast<int>(position))] = true;
    wanted_[bucket_of(static_cast<int>(std::ceil(position)))] = true;
  }
  picked_.resize(n);
  int n_picked = 0;
  for (int i = 0; i < n; ++i) {
    if (wanted_[bucket_[i]]) picked_[n_picked++] = values_[i];
  }
  std::sort(picked_.begin(), picked_.begin() + n_picked);
  spare_.resize(n_buckets);  // how many values before each bucket were passed over
  for (int bucket = 0, passed = 0; bucket < n_buckets; ++bucket) {
    spare_[bucket] = passed;
    passed += wanted_[bucket] ? 0 : start_[bucket + 1] - start_[bucket];
  }

  const auto value_at = [&](int rank) { return picked_[rank - spare_[bucket_of(rank)]]; };
  for (std::size_t k = 0; k < probabilities.size(); ++k) {
    const double position = probabilities[k] * (n - 1);
    const double below = value_at(static_cast<int>(position));
    const double above = value_at(static_cast<int>(std::ceil(position)));
    out[k] = below == above ? below : std::lerp(below, above, position - std::floor(position));
  }
}

}  // namespace gibbous
