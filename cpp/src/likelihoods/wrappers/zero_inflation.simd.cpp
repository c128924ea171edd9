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

}  // namespace

const ZeroKernels zero_kernels = {mix, weigh};

}  // namespace gibbous::GIBBOUS_ISA

#else

#include "likelihoods/wrappers/zeros.hpp"

namespace gibbous {
namespace {

/// The units of a batch, between whose rows and units values are passed.
class Units {
 public:
  Units(const Batch& batch, bool grouped) : n_rows_(batch.n), grouped_(grouped), count_(batch.n) {
    if (!grouped) return;
    count_ = 0;
    for (int i = 0; i < n_rows_; ++i) {
      unit_[i] = count_, last_[count_] = i;
      count_ += batch.ends_unit[i] != 0;
    }
  }

  int size() const { return padded(count_); }
  int of(int row) const { return grouped_ ? unit_[row] : row; }

  // Each gives a value for every unit, in `room` or in place.
  template <class Value>
  Value* sums(Value* by_row, double* room) const {
    if (!grouped_) return by_row;
    std::fill_n(room, size(), 0.);
    for (int i = 0; i < n_rows_; ++i) room[unit_[i]] += by_row[i];
    return room;
  }
  const double* lasts(const double* by_row, double* room) const {
    if (!grouped_) return by_row;
    for (int unit = 0; unit < size(); ++unit) room[unit] = unit < count_ ? by_row[last_[unit]] : 0;
    return room;
  }

  /// Writes a value of each unit to its last row, and zeros to the others.
  void put(const double* by_unit, double* by_row) const {
    if (!grouped_) return void(std::copy_n(by_unit, n_rows_, by_row));
    std::fill_n(by_row, n_rows_, 0.);
    for (int unit = 0; unit < count_; ++unit) by_row[last_[unit]] = by_unit[unit];
  }

 private:
  int n_rows_;
  bool grouped_;
  int count_, unit_[Batch::kMostRows], last_[Batch::kMostRows];
};

class ZeroInflated : public ZeroWrapper {
 public:
  ZeroInflated(const Family& inner, bool by_unit) : ZeroWrapper(inner) {
    require(traits_.support == Support::counts,
            "only counts can be zero-inflated; other responses take a hurdle");
    traits_.has_units = by_unit;
  }

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    Column inner, sums, totals, z, present, z_slope;
    const Units units(batch, traits_.has_units);
    inner_->evaluate(batch, inner, slope);
    double* whole = units.sums(inner, sums);
    zero_kernels().mix(units.size(), units.sums(batch.y, totals), units.lasts(batch.eta[own_], z), whole,
                       present, z_slope);
    if (value != nullptr) units.put(whole, value);
    units.put(z_slope, slope[own_]);
    for (int k = 0; k < own_; ++k) {
      for (int i = 0; i < batch.n; ++i)
        slope[k][i] = present[units.of(i)] > 0 ? slope[k][i] * present[units.of(i)] : 0;
    }
  }

  /// The information is what it would be if the structural zeros were known, less `lost` times g g^T, where g
  /// is the gradient of the log odds that a unit of zeros is no structural one. Where the inner likelihood
  /// often gives zeros, what one unit shows of it is not positive, and its expectation stands in. A unit
  /// shares it out among its rows, as if their predictors moved together.
  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    Column sums, totals, z, inner, own, lost;
    const Units units(batch, traits_.has_units);
    inner_->linearise(batch, slope, weight);
    evaluate(batch, nullptr, slope);
    const AtZero none(*inner_, batch);
    const double* log_none = units.sums(none.value, sums);
    zero_kernels().weigh(units.size(), units.sums(batch.y, totals), units.lasts(batch.eta[own_], z), log_none,
                         inner, own, lost);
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
