// A hurdle (Cragg 1971; Mullahy 1986): the response is 0 with probability logistic(z), and otherwise follows
// another likelihood given that it is positive.
#include "likelihoods/formulas.hpp"

namespace gibbous {
struct HurdleKernels {
  /// `value`, unless null, comes as the inner log likelihood and leaves with the hurdle taken in.
  void (*hurdle)(int n, const double* y, const double* z, double* value, double* slope, double* weight);
  /// Divides the inner likelihood, in `value` unless that is null, by its probability of a positive count.
  /// Gives the odds of a zero, and the share of the information that a Poisson count with those odds keeps.
  void (*truncate)(int n, const double* log_zero, double* value, double* odds, double* kept);
};
GIBBOUS_DECLARE_KERNELS(HurdleKernels, hurdle_kernels)
}  // namespace gibbous

#ifdef GIBBOUS_ISA

namespace gibbous::GIBBOUS_ISA {
namespace {

void hurdle(int n, const double* y, const double* z, double* value, double* slope, double* weight) {
  for (int i = 0; i < n; i += kLanes) {
    const Mask positive = load(y + i) > 0;
    const Logit zero = logit_at(load(z + i));
    if (value != nullptr) store(value + i, positive ? zero.log_q() + load(value + i) : zero.log_p());
    store(slope + i, positive ? -zero.p() : zero.q());
    store(weight + i, zero.bend_p());
  }
}

void truncate(int n, const double* log_zero, double* value, double* odds, double* kept) {
  for (int i = 0; i < n; i += kLanes) {
    // Below that floor the division could not cancel the inner likelihood, which then stays too small.
    const Vec rate = max(splat(1e-280), -load(log_zero + i)), zero = exp(-rate),
              positive = -expm1(-rate, zero);
    if (value != nullptr) store(value + i, load(value + i) - log(positive));
    store(odds + i, zero / positive);
    store(kept + i, rate < 1e-4 ? splat(0.5) : (1 - rate * zero / positive) / positive);
  }
}

}  // namespace

const HurdleKernels hurdle_kernels = {hurdle, truncate};

}  // namespace gibbous::GIBBOUS_ISA

#else

#include "likelihoods/wrappers/zeros.hpp"

namespace gibbous {
namespace {

class Hurdle : public ZeroWrapper {
 public:
  explicit Hurdle(const Family& inner) : ZeroWrapper(inner), counts_(traits_.support == Support::counts) {
    require(counts_ || traits_.support == Support::positive,
            "a hurdle is for counts and for positive responses");
    traits_.separable = own_ == 1;
  }

  std::optional<Fault> fault(double y, double upper, double trials) const override {
    if (y == 0 && !counts_) return std::nullopt;
    if (y < 0) return Fault{"y", "not be negative"};
    return inner_->fault(y, upper, trials);
  }

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    inner_->evaluate(batch, value, slope);
    Column unused[2];
    finish(batch, value, slope, unused[0], unused[1]);
  }

  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    Column kept;
    inner_->linearise(batch, slope, weight);
    std::fill_n(kept, batch.n, 1.);
    finish(batch, nullptr, slope, weight[triangle_index(own_, own_)], kept);
    for (int k = 0; k < triangle_index(own_, own_); ++k) {
      const bool inner = k < triangle_index(own_, 0);
      for (int i = 0; i < batch.n; ++i) weight[k][i] = inner && batch.y[i] > 0 ? kept[i] * weight[k][i] : 0;
    }
  }

  void add_normaliser(const Batch& batch, double* value) const override {
    Column inner = {};
    inner_->add_normaliser(batch, inner);
    for (int i = 0; i < batch.n; ++i) value[i] += batch.y[i] > 0 ? inner[i] : 0;
  }

  void mean(const Batch& batch, double* out) const override {
    Column share;
    inner_->mean(batch, out);
    rescaling(batch, share);
    for (int i = 0; i < batch.n; ++i) out[i] *= share[i];
  }

  void tails(const Batch& batch, double* at_most, double* above) const override {
    Column share;
    inner_->tails(batch, at_most, above);
    rescaling(batch, share);
    const Chances chances(batch.n, batch.eta[own_]);
    for (int i = 0; i < batch.n; ++i) {
      above[i] = std::min(above[i] * share[i], chances.other[i]);
      at_most[i] = chances.zero[i] + (chances.other[i] - above[i]);
    }
  }

  void simulate(const Batch& batch, Rng& rng, double* out) const override {
    const Chances chances(batch.n, batch.eta[own_]);
    inner_->simulate(batch, rng, out);
    GatheredBatch again(inner_->traits());
    int rows[Batch::kMostRows];
    for (int i = 0; i < batch.n; ++i) {
      if (rng.uniform() < chances.zero[i] || batch.trials[i] == 0) {
        out[i] = 0;
      } else if (out[i] == 0 && counts_) {
        rows[again.add(batch, i)] = i;
      }
    }
    if (again.size() == 0) return;
    draw_positive(again, rng);
    for (int j = 0; j < again.size(); ++j) out[rows[j]] = again.upper[j];
  }

 private:
  /// Turns the inner value and slopes into the whole ones.
  void finish(const Batch& batch, double* value, double* const* slope, double* own_weight,
              double* kept) const {
    if (counts_) {
      Column odds;
      const AtZero zero(*inner_, batch);
      hurdle_kernels().truncate(batch.n, zero.value, value, odds, kept);
      for (int k = 0; k < own_; ++k) {
        for (int i = 0; i < batch.n; ++i) slope[k][i] += odds[i] * zero.slope[k][i];
      }
    }
    for (int k = 0; k < own_; ++k) {
      for (int i = 0; i < batch.n; ++i) slope[k][i] = batch.y[i] > 0 ? slope[k][i] : 0;
    }
    hurdle_kernels().hurdle(batch.n, batch.y, batch.eta[own_], value, slope[own_], own_weight);
  }

  /// The probability of a positive response, over the inner likelihood's.
  void rescaling(const Batch& batch, double* out) const {
    Column odds = {}, unused;
    if (counts_) hurdle_kernels().truncate(batch.n, AtZero(*inner_, batch).value, nullptr, odds, unused);
    const Chances chances(batch.n, batch.eta[own_]);
    for (int i = 0; i < batch.n; ++i) out[i] = chances.other[i] * (1 + odds[i]);
  }

  /// Leaves in rows.upper the first count whose upper tail is below a uniform share of that at 0. It doubles
  /// until it has passed that count, and then bisects.
  void draw_positive(GatheredBatch& rows, Rng& rng) const {
    Column level, low = {}, unused, above;
    std::fill_n(rows.y, rows.size(), 0.);
    std::fill_n(rows.upper, rows.size(), HUGE_VAL);
    inner_->tails(rows.batch(), unused, level);
    for (int j = 0; j < rows.size(); ++j) level[j] *= rng.uniform();
    for (bool open = true; open;) {
      for (int j = 0; j < rows.size(); ++j)
        rows.y[j] = std::isinf(rows.upper[j]) ? 2 * low[j] + 1 : std::ceil((low[j] + rows.upper[j]) / 2);
      inner_->tails(rows.batch(), unused, above);
      open = false;
      for (int j = 0; j < rows.size(); ++j) {
        (above[j] > level[j] && rows.y[j] < std::min(rows.upper[j], 1e15) ? low[j] : rows.upper[j]) =
            rows.y[j];
        open |= rows.upper[j] - low[j] > 1;
      }
    }
  }

  bool counts_;
};

}  // namespace

Family Family::with_hurdle() const { return std::make_shared<Hurdle>(*this); }

}  // namespace gibbous

#endif
