// Structural zeros (Lambert 1992): with probability logistic(z) a whole unit of rows is 0, and otherwise its
// rows follow another likelihood. Which of the two happened is summed out.
#include "likelihoods/formulas.hpp"

namespace gibbous {
struct ZeroKernels {
  /// `value` comes as the inner log likelihood of each unit, whose responses add up to `total`, and leaves as
  /// the whole one. `present` is the probability, given those responses, that the unit is no structural zero.
  void (*mix)(int n, const double* total, const double* z, double* value, double* present, double* slope);
  /// From the inner log probability of all zeros: see ZeroInflated::linearise().
  void (*weigh)(int n, const double* total, const double* z, const double* log_none, double* inner,
                double* own, double* lost);
  /// out[i] = factor[i] * by_unit[unit[i]], or 0 if either is, even beside infinity. A null `unit` means i.
  void (*spread)(int n, const int* unit, const double* by_unit, const double* factor, double* out);
};
GIBBOUS_DECLARE_KERNELS(ZeroKernels, zero_kernels)
}  // namespace gibbous

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

void mix(int n, const double* total, const double* z, double* value, double* present, double* slope) {
  for (int i = 0; i < n; i += kLanes) {
    const Mask seen = load(total + i) > 0;
    const Vec inner = load(value + i);
    const Logit prior = logit_at(load(z + i)), posterior = logit_at(prior.eta - inner);
    store(value + i, seen ? prior.log_q() + inner : prior.log_p() - posterior.log_p());
    store(present + i, seen ? splat(1) : posterior.q());
    store(slope + i, (seen ? Vec{} : posterior.p()) - prior.p());
  }
}

void weigh(int n, const double* total, const double* z, const double* log_none, double* inner, double* own,
           double* lost) {
  for (int i = 0; i < n; i += kLanes) {
    const Mask seen = load(total + i) > 0;
    const Logit prior = logit_at(load(z + i)), posterior = logit_at(prior.eta - load(log_none + i));
    const Vec none = exp(load(log_none + i)), expected = min(splat(1), 4 * none);
    store(inner + i, expected * prior.q() + (1 - expected) * (seen ? splat(1) : posterior.q()));
    store(own + i, prior.bend_p());
    const Vec zeros = expected * (prior.p() + prior.q() * none) + (seen ? Vec{} : 1 - expected);
    store(lost + i, zeros * posterior.bend_p());
  }
}

void spread(int n, const int* unit, const double* by_unit, const double* factor, double* out) {
  for (int i = 0; i < n; i += kLanes) {
    const Vec value = unit != nullptr ? gather(by_unit, unit + i) : load(by_unit + i),
              times = load(factor + i);
    store(out + i, ((value != 0) & (times != 0)) ? value * times : Vec{});
  }
}

}  // namespace

const ZeroKernels zero_kernels = {mix, weigh, spread};

}  // namespace gibbous::GIBBOUS_ISA

#else

#include <utility>

#include "likelihoods/wrappers/zeros.hpp"

namespace gibbous {
namespace {

/// The units of a batch, with what each has of its rows: the sum of some values, the sum of the responses,
/// and the last row's z. Where every row is a unit, these are the rows' own arrays.
class Units {
 public:
  Units(const Batch& batch, bool grouped, double* values, const double* z_by_row)
      : size(batch.n), sum(values), total(batch.y), z(z_by_row), grouped_(grouped) {
    if (!grouped) return;
    int unit = 0;
    double running = 0, responses = 0;
    for (int i = 0; i < batch.n; ++i) {
      unit_[i] = unit, running += values[i], responses += batch.y[i];
      if (batch.ends_unit[i] == 0) continue;
      sums_[unit] = std::exchange(running, 0), totals_[unit] = std::exchange(responses, 0);
      lasts_[unit++] = z_by_row[i];
    }
    for (size = padded(unit); unit < size; ++unit) sums_[unit] = totals_[unit] = lasts_[unit] = 0;
    sum = sums_, total = totals_, z = lasts_;
  }

  int of(int row) const { return grouped_ ? unit_[row] : row; }
  /// Each row's unit; null where that is the row.
  const int* index() const { return grouped_ ? unit_ : nullptr; }

  int size;
  double* sum;
  const double *total, *z;

 private:
  bool grouped_;
  int unit_[Batch::kMostRows];
  Column sums_, totals_, lasts_;
};

class ZeroInflated : public ZeroWrapper {
 public:
  ZeroInflated(const Family& inner, bool by_unit) : ZeroWrapper(inner) {
    require(traits_.support == Support::counts,
            "only counts can be zero-inflated; other responses take a hurdle");
    traits_.has_units = by_unit;
  }

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    Column inner, present, z_slope;
    inner_->evaluate(batch, inner, slope);
    const Units units(batch, traits_.has_units, inner, batch.eta[own_]);
    const ZeroKernels& kernels = zero_kernels();
    kernels.mix(units.size, units.total, units.z, units.sum, present, z_slope);
    if (value != nullptr) kernels.spread(batch.n, units.index(), units.sum, batch.ends_unit, value);
    kernels.spread(batch.n, units.index(), z_slope, batch.ends_unit, slope[own_]);
    for (int k = 0; k < own_; ++k) kernels.spread(batch.n, units.index(), present, slope[k], slope[k]);
  }

  /// The information is what it would be if the structural zeros were known, less `lost` times g g^T, where g
  /// is the gradient of the log odds that a unit of zeros is no structural one. Where the inner likelihood
  /// often gives zeros, what one unit shows of it is not positive, and its expectation stands in. A unit
  /// shares it out among its rows, as if their predictors moved together.
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    Column inner, own, lost;
    inner_->linearise(batch, slope, weight);
    evaluate(batch, nullptr, slope);
    AtZero none(*inner_, batch);
    const Units units(batch, traits_.has_units, none.value, batch.eta[own_]);
    const double* log_none = units.sum;
    zero_kernels().weigh(units.size, units.total, units.z, log_none, inner, own, lost);
    for (int i = 0; i < batch.n; ++i) {
      const int unit = units.of(i);
      const double share =
          traits_.has_units && log_none[unit] < 0 ? none.value[i] / log_none[unit] : batch.ends_unit[i];
      const double cross = share > 0 ? lost[unit] : 0, square = cross > 0 ? cross / share : 0;
      for (int a = 0; a < own_; ++a) {
        for (int b = 0; b <= a; ++b) {
          double& entry = weight[triangle_index(a, b)][i];
          entry = inner[unit] * entry - square * none.slope[a][i] * none.slope[b][i];
        }
        weight[triangle_index(own_, a)][i] = cross * none.slope[a][i];
      }
      weight[triangle_index(own_, own_)][i] = share * (own[unit] - lost[unit]);
    }
  }

  void mean(const Batch& batch, double* out) const override {
    const Chances chances(batch.n, batch.eta[own_]);
    inner_->mean(batch, out);
    for (int i = 0; i < batch.n; ++i) out[i] *= chances.other[i];
  }

  void simulate(const Batch& batch, Rng& rng, double* out) const override {
    const Chances chances(batch.n, batch.eta[own_]);
    inner_->simulate(batch, rng, out);
    bool structural = false;
    for (int i = batch.n - 1; i >= 0; --i) {
      if (batch.ends_unit[i] != 0) structural = rng.uniform() < chances.zero[i];
      if (structural) out[i] = 0;
    }
  }

  void tails(const Batch& batch, double* at_most, double* above) const override {
    const Chances chances(batch.n, batch.eta[own_]);
    inner_->tails(batch, at_most, above);
    for (int i = 0; i < batch.n; ++i) {
      at_most[i] = chances.zero[i] + chances.other[i] * at_most[i];
      above[i] *= chances.other[i];
    }
  }
};

}  // namespace

Family Family::zero_inflated() const { return std::make_shared<ZeroInflated>(*this, false); }
Family zero_inflated_by_unit(const Family& inner) { return std::make_shared<ZeroInflated>(inner, true); }

}  // namespace gibbous

#endif
