#include "partition/modules/score_kernels.hpp"

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr int kWidth = PredictiveBlock::kWidth;
static_assert(kWidth % kLanes == 0);

bool score(const ScoreRequest& request, double* scores) {
  const int item = request.item, own = request.own < 0 ? 0 : request.own;
  double own_score = request.own_log_weight;
  for (int j = 0; j < request.n_normals; ++j) {
    const PredictiveTable& table = *request.normals[j].table;
    const double x = table.values[item];
    if (x != x) continue;
    const Predictive& staying = table.staying[own];
    const double gap = x - staying.location;
    own_score += request.normals[j].power * (staying.constant + staying.curvature * gap * gap);
  }

  Vec smallest = splat(1), cluster = lane_numbers();
  for (int k = 0; k <= request.n_clusters; k += kLanes, cluster += kLanes) {
    const int block = k / kWidth, lane = k % kWidth;
    const Mask is_own = cluster == splat(request.own);
    Vec total =
        cluster == splat(request.n_clusters) ? splat(request.new_log_weight) : load(request.log_weights + k);
    for (int j = 0; j < request.n_normals; ++j) {
      const PredictiveTable& table = *request.normals[j].table;
      const double x = table.values[item];
      if (x != x) continue;
      const PredictiveBlock& joining = table.joining[block];
      const Vec gap = x - load(joining.location + lane);
      total += request.normals[j].power *
               (load(joining.constant + lane) + load(joining.curvature + lane) * gap * gap);
    }
    total = is_own ? splat(own_score) : total;
    for (int j = 0; j < request.n_students; ++j) {
      const PredictiveTable& table = *request.students[j].table;
      const double x = table.values[item];
      if (x != x) continue;
      const PredictiveBlock& joining = table.joining[block];
      const Predictive& staying = table.staying[own];
      const auto pick = [&](double mine, const double* others) {
        return is_own ? splat(mine) : load(others + lane);
      };
      const Vec gap = x - pick(staying.location, joining.location);
      const Vec base = 1 + pick(staying.curvature, joining.curvature) * gap * gap;
      smallest = min(smallest, base);
      total += request.students[j].power * (pick(staying.constant, joining.constant) +
                                            pick(staying.exponent, joining.exponent) * log(base));
    }
    store(scores + k, total);
  }
  return true_lanes(smallest < kLeastAccurateBase) == 0;
}

GIBBOUS_INLINE double to_weights(double* scores, int count) {
  const Vec nothing = splat(-__builtin_inf());
  Vec tops = nothing, index = lane_numbers();
  for (int k = 0; k < count; k += kLanes, index += kLanes) {
    tops = max(tops, index < splat(count) ? load(scores + k) : nothing);
  }
  double top = tops[0];
  for (int lane = 1; lane < kLanes; ++lane) top = top > tops[lane] ? top : tops[lane];
  Vec totals{};
  index = lane_numbers();
  for (int k = 0; k < count; k += kLanes, index += kLanes) {
    // Weights below e^-700 of the largest become 0, which keeps subnormal numbers out of the arithmetic.
    const Vec gap = index < splat(count) ? load(scores + k) - top : nothing;
    const Vec weight = gap < -700 ? Vec{} : exp(max(splat(-700), gap));
    store(scores + k, weight);
    totals += weight;
  }
  return sum(totals);
}

double exponentiate(double* scores, int count) { return to_weights(scores, count); }

int draw(double* scores, int count, int likely, double uniform) {
  const double total = to_weights(scores, count);
  if (!(total > 0 && total <= count)) return -1;
  double target = uniform * total;
  int chosen = likely;
  if (likely >= 0) {
    if (target < scores[likely]) return likely;
    target -= scores[likely];
    scores[likely] = 0;
  }
  for (int k = 0; k < count; ++k) {  // without branches, which could not be predicted
    chosen = ((target >= 0) & (scores[k] > 0)) ? k : chosen;
    target -= scores[k];
  }
  return chosen;
}

template <class Gains>
GIBBOUS_INLINE void add_gains(const GainTarget& target, Gains gains_at) {
  Vec cluster = lane_numbers();
  for (int k = 0; k < target.count; k += kLanes, cluster += kLanes) {
    const Vec gains = cluster == splat(target.own) ? splat(target.own_gain) : gains_at(k);
    store(target.scores + k, load(target.scores + k) + target.power * gains);
  }
}

void add_differences(const double* first, const double* second, const GainTarget& target) {
  add_gains(target, [&](int k) { return second ? load(first + k) - load(second + k) : load(first + k); });
}

void add_effect_gains(const double* precisions, const double* linears, double precision, double linear,
                      double variance, const GainTarget& target) {
  add_gains(target, [&](int k) {
    // Given the cluster, e has this variance and mean.
    const Vec spread = variance / (1 + variance * load(precisions + k)), mean = spread * load(linears + k);
    const Vec slope = linear - precision * mean, shrinkage = 1 + spread * precision;
    return 0.5 * (mean * (linear + slope) + spread * slope * slope / shrinkage - log(shrinkage));
  });
}

}  // namespace

const ScoreKernels score_kernels = {score, draw, exponentiate, add_differences, add_effect_gains};

}  // namespace gibbous::GIBBOUS_ISA
