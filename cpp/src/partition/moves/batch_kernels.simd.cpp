#include "partition/moves/batch_kernels.hpp"

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr int kSize = ItemBatch::kSize, kWidth = PredictiveBlock::kWidth;

/// Writes the scores of the items from `lane` on in clusters first, first + step, ..., `count` in all.
GIBBOUS_INLINE void score(ItemBatch& batch, int first, int step, int count, int lane, Vec& least_base) {
  const Vec own = load(batch.own + lane);
  double* scores = batch.weights + lane;
  const auto each_cluster = [&](auto&& visit) __attribute__((always_inline)) {
    Vec cluster = splat(first);
    for (unsigned k = first, left = count; left > 0; k += step, cluster += step, --left) {
      const Mask is_own = own == cluster;
      visit(k, [&](double mine, double others) { return is_own ? splat(mine) : splat(others); });
    }
  };
  each_cluster([&](unsigned k, auto pick) {
    store(scores + k * kSize, pick(batch.log_staying[k], batch.log_joining[k]));
  });
  for (int j = 0, n_tables = batch.n_tables; j < n_tables; ++j) {
    const PredictiveTable table = *batch.tables[j].table;
    const Vec value = load(batch.values + j * kSize + lane), x = value == value ? value : Vec{};
    const Vec power = value == value ? splat(batch.tables[j].power) : Vec{};
    const auto add_table = [&](bool student) __attribute__((always_inline)) {
      each_cluster([&](unsigned k, auto pick) {
        const PredictiveBlock& joining = table.joining[k / kWidth];
        const Predictive& staying = table.staying[k];
        const unsigned at = k % kWidth;
        const Vec gap = x - pick(staying.location, joining.location[at]);
        Vec term = pick(staying.curvature, joining.curvature[at]) * gap * gap;
        if (student) {
          const Vec base = value == value ? 1 + term : splat(1);
          least_base = min(base, least_base);
          term = pick(staying.exponent, joining.exponent[at]) * log(base);
        }
        term += pick(staying.constant, joining.constant[at]);
        store(scores + k * kSize, load(scores + k * kSize) + power * term);
      });
    };
    table.student ? add_table(true) : add_table(false);
  }
}

/// The floor keeps subnormal numbers out of the arithmetic.
GIBBOUS_INLINE void to_weight(double* scores, Vec top) {
  store(scores, exp(max(splat(-700), load(scores) - top)));
}

GIBBOUS_INLINE void draw(ItemBatch& batch, int lane, Vec least_base) {
  const double* weights = batch.weights + lane;
  Vec total{}, running{}, chosen{};
  for (int k = 0; k <= batch.n_clusters; ++k) total += load(weights + k * kSize);
  const Vec target = total * load(batch.uniforms + lane);
  for (int k = 0; k < batch.n_clusters; ++k) {
    running += load(weights + k * kSize);
    chosen = running < target ? chosen + 1 : chosen;
  }
  chosen = total > 1e-100 ? chosen : splat(ItemBatch::kUnsure);
  chosen = total < 1e100 ? chosen : splat(ItemBatch::kUnsure);
  store(batch.chosen + lane, least_base < kLeastAccurateBase ? splat(ItemBatch::kUnsure) : chosen);
  store(batch.least_base + lane, least_base);
}

void choose(ItemBatch& batch) {
  for (int lane = 0; lane < kSize; lane += kLanes) {
    double* weights = batch.weights + lane;
    Vec top = splat(-__builtin_inf()), least_base = splat(1);
    const int count = batch.n_clusters + 1;
    score(batch, 0, 1, count, lane, least_base);
    for (int k = 0; k < count; ++k) top = max(load(weights + k * kSize), top);
    for (int k = 0; k < count; ++k) to_weight(weights + k * kSize, top);
    store(batch.top + lane, top);
    draw(batch, lane, least_base);
  }
}

void choose_again(ItemBatch& batch, int first, int second) {
  for (int lane = 0; lane < kSize; lane += kLanes) {
    Vec least_base = load(batch.least_base + lane);
    score(batch, first, second - first, 2, lane, least_base);
    to_weight(batch.weights + lane + first * kSize, load(batch.top + lane));
    to_weight(batch.weights + lane + second * kSize, load(batch.top + lane));
    draw(batch, lane, least_base);
  }
}

double deal(const Deal& deal) {
  Vec total{};
  for (int first = 0; first < deal.count; first += kLanes) {
    Vec log_odds = splat(deal.log_prior_odds);
    for (int j = 0; j < deal.n_tables; ++j) {
      const PredictiveTable& table = *deal.tables[j].table;
      const Vec x = gather(table.values, deal.items + first);
      const auto log_density = [&](const Predictive& draft) {
        const Vec term = draft.curvature * (x - draft.location) * (x - draft.location);
        return draft.constant + (table.student ? draft.exponent * log(1 + term) : term);
      };
      const Vec difference = log_density(table.drafts[1]) - log_density(table.drafts[0]);
      log_odds = x == x ? log_odds + deal.tables[j].power * difference : log_odds;
    }
    const Vec odds = exp(max(splat(-700), -abs(log_odds)));  // against the likelier draft
    const Mask second = load(deal.uniforms + first) * (1 + odds) < (log_odds > 0 ? splat(1) : odds);
    store(deal.uniforms + first, second ? splat(1) : Vec{});
    const Vec log_chance = min(second ? log_odds : -log_odds, Vec{}) - log(1 + odds);
    total += lane_numbers() < splat(deal.count - first) ? log_chance : Vec{};
  }
  return sum(total);
}

}  // namespace

const BatchKernels batch_kernels = {choose, choose_again, deal};

}  // namespace gibbous::GIBBOUS_ISA
