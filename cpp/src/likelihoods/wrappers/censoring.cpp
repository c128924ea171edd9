// Responses that are known only to lie in a range: small counts published as "1 to 4", values below a limit
// of detection, survival times that have not ended.
#include <cmath>

#include "gibbous/core/vector_math.hpp"
#include "likelihoods/wrappers/wrapper.hpp"

namespace gibbous {
namespace {

constexpr int kShortRange = 24;  // counts in a range, beyond which the distribution function is quicker

/// Rows of a batch that meet a condition, gathered so that work on them can be copied back.
class Selection : public GatheredBatch {
 public:
  template <class Condition>
  Selection(const Likelihood::Traits& traits, const Batch& batch, Condition&& condition)
      : GatheredBatch(traits) {
    for (int i = 0; i < batch.n; ++i) {
      if (batch.trials[i] > 0 && condition(i)) rows_[add(batch, i)] = i;
    }
  }

  void put(const double* const* from, double* const* to, int n_columns) const {
    for (int k = 0; k < n_columns; ++k) {
      for (int j = 0; j < size() && to[k] != nullptr; ++j) to[k][rows_[j]] = from[k][j];
    }
  }
  void put(const double* from, double* to) const { put(&from, &to, 1); }

 private:
  int rows_[Batch::kMostRows];
};

bool is_short(const Likelihood& likelihood, const Batch& batch, int i) {
  return likelihood.traits().support == Likelihood::Support::counts &&
         batch.upper[i] - batch.y[i] < kShortRange;
}

double last_count(const Likelihood& likelihood, const Batch& batch, int i) {
  return likelihood.traits().has_trials ? std::min(batch.upper[i], batch.trials[i]) : batch.upper[i];
}

/// For the short ranges of counts: adds up their probabilities, each as a row of its own.
void sum_short_ranges(const Likelihood& likelihood, const Batch& batch, double* value, double* const* slope) {
  const int n_predictors = likelihood.traits().n_predictors;
  GatheredBatch counts(likelihood.traits());
  Column mass;
  Columns<> slopes;
  int rows[Batch::kMostRows], starts[Batch::kMostRows + 1], n_rows = 0;
  const auto flush = [&] {
    starts[n_rows] = counts.size();
    const Batch all = counts.batch();
    likelihood.evaluate(all, mass, slopes);
    likelihood.add_normaliser(all, mass);
    for (int j = 0; j < n_rows; ++j) {
      value[rows[j]] = *std::max_element(mass + starts[j], mass + starts[j + 1]);
      for (int c = starts[j]; c < starts[j + 1]; ++c) mass[c] -= value[rows[j]];
    }
    exp_in_place(first(mass, all.n));
    for (int j = 0; j < n_rows; ++j) {
      double total = 0;
      for (int c = starts[j]; c < starts[j + 1]; ++c) total += mass[c];
      value[rows[j]] += std::log(total);
      for (int k = 0; k < n_predictors; ++k) {
        double sum = 0;
        for (int c = starts[j]; c < starts[j + 1]; ++c) sum += mass[c] * slopes[k][c];
        slope[k][rows[j]] = sum / total;
      }
    }
    counts.clear();
    n_rows = 0;
  };
  for (int i = 0; i < batch.n; ++i) {
    if (!is_short(likelihood, batch, i)) continue;
    if (counts.size() + kShortRange > Batch::kMostRows) flush();
    rows[n_rows] = i, starts[n_rows++] = counts.size();
    for (double y = batch.y[i]; y <= last_count(likelihood, batch, i); ++y) {
      const int c = counts.add(batch, i);
      counts.y[c] = counts.upper[c] = y;
    }
  }
  if (n_rows > 0) flush();
}

/// The log probability of each range, from the distribution function at its ends.
void log_between_tails(const Likelihood& likelihood, const Batch& batch, double* value) {
  const auto support = likelihood.traits().support;
  const bool counts = support == Likelihood::Support::counts;
  const auto bounded_below = [&](int i) {
    return support == Likelihood::Support::real ? std::isfinite(batch.y[i]) : batch.y[i] > 0;
  };
  Column ends, at_most[2], above[2], nearest[2];
  Batch at = batch;
  at.y = at.upper = ends;
  for (const int side : {0, 1}) {
    const auto bounded = [&](int i) { return side == 0 ? bounded_below(i) : std::isfinite(batch.upper[i]); };
    for (int i = 0; i < batch.n; ++i) {
      ends[i] = side == 1 && bounded(i)     ? last_count(likelihood, batch, i)
                : std::isfinite(batch.y[i]) ? batch.y[i]
                                            : 0;
    }
    // Where a difference underflows, nearly all of it is the probability of the count at one end.
    counts ? likelihood.log_density(at, nearest[side]) : void(std::fill_n(nearest[side], batch.n, -HUGE_VAL));
    for (int i = 0; i < batch.n; ++i) ends[i] = bounded(i) ? ends[i] - (counts && side == 0) : 0;
    likelihood.tails(at, at_most[side], above[side]);
    for (int i = 0; i < batch.n; ++i) {
      if (!bounded(i)) at_most[side][i] = side, above[side][i] = 1 - side;
    }
  }
  for (int i = 0; i < batch.n; ++i) {
    const double between =
        at_most[1][i] < above[0][i] ? at_most[1][i] - at_most[0][i] : above[0][i] - above[1][i];
    value[i] = std::max({std::log(std::max(between, 0.)), nearest[0][i], nearest[1][i]});
  }
}

class Censored : public Wrapper {
 public:
  explicit Censored(const Family& inner) : Wrapper(inner) {
    require(traits_.support != Support::categories && !traits_.has_units &&
                traits_.n_predictors <= kMostPredictors,
            "this family's response cannot be a range");
    traits_.has_ranges = true;
    traits_.separable = false;
  }

  std::optional<Fault> fault(double y, double upper, double trials) const override {
    if (y == upper) return inner_->fault(y, upper, trials);
    if (std::isnan(upper))
      return Fault{"upper", "not be missing where {y} is given; write inf for no upper end"};
    if (y > upper) return Fault{"y", "not be above {upper}"};
    const bool open_below = y == (traits_.support == Support::real ? -HUGE_VAL : 0);
    if (auto found = open_below ? std::nullopt : inner_->fault(y, y, trials)) return found;
    auto found = inner_->fault(std::isinf(upper) ? std::min(1., trials) : upper, upper, trials);
    if (found && found->column == "y") found->column = "upper";
    return found;
  }

  void evaluate(const Batch& batch, double* value, double* const* slope) const override {
    inner_->evaluate(batch, value, slope);
    Selection ranges = ranges_of(batch);
    if (ranges.size() == 0) return;
    Column values;
    Columns<kMostPredictors> slopes;
    inner_->evaluate_range(ranges.batch(), values, slopes);
    ranges.put(values, value);
    ranges.put(slopes, slope, traits_.n_predictors);
  }

  void linearise(const Batch& batch, double* const* slope, double* const* weight) const override {
    inner_->linearise(batch, slope, weight);
    Selection ranges = ranges_of(batch);
    if (ranges.size() == 0) return;
    Column unused;
    Columns<kMostPredictors> slopes;
    Columns<triangle_index(kMostPredictors, 0)> weights;
    linearise_by_differences(
        ranges.batch(), traits_.n_predictors, slopes, weights,
        [&](const Batch& at, double* const* out) { inner_->evaluate_range(at, unused, out); });
    ranges.put(slopes, slope, traits_.n_predictors);
    ranges.put(weights, weight, triangle_index(traits_.n_predictors, 0));
  }

  void add_normaliser(const Batch& batch, double* value) const override {
    Column inner = {};
    inner_->add_normaliser(batch, inner);
    for (int i = 0; i < batch.n; ++i) value[i] += batch.y[i] == batch.upper[i] ? inner[i] : 0;
  }

  void guess(const Batch& batch, double* const* eta) const override {
    Column middle;
    for (int i = 0; i < batch.n; ++i) {
      const double low = batch.y[i], high = last_count(*this, batch, i);
      middle[i] = std::isinf(high) ? (std::isinf(low) ? 0 : low) : std::isinf(low) ? high : (low + high) / 2;
    }
    Batch at = batch;
    at.y = at.upper = middle;
    inner_->guess(at, eta);
  }

 private:
  Selection ranges_of(const Batch& batch) const {
    return {traits_, batch, [&](int i) { return batch.y[i] < batch.upper[i]; }};
  }
};

}  // namespace

void Likelihood::evaluate_range(const Batch& batch, double* value, double* const* slope) const {
  std::fill_n(value, batch.n, 0.);
  for (int k = 0; k < traits_.n_predictors; ++k) std::fill_n(slope[k], batch.n, 0.);
  sum_short_ranges(*this, batch, value, slope);
  Selection others(traits_, batch, [&](int i) { return !is_short(*this, batch, i); });
  if (others.size() == 0) return;
  Column result;
  const auto value_at = [&](const Batch& at, double* out) { log_between_tails(*this, at, out); };
  value_at(others.batch(), result);
  others.put(result, value);
  for (int k = 0; k < traits_.n_predictors; ++k) {
    central_difference(others.batch(), &Batch::eta, traits_.n_predictors, k, result, value_at);
    others.put(result, slope[k]);
  }
}

Family Family::censored() const { return std::make_shared<Censored>(*this); }

}  // namespace gibbous
