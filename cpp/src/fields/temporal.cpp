#include "gibbous/fields/temporal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "fields/parts.hpp"

namespace gibbous {
namespace {

Graph chain(int size, bool closed) {
  require(size >= 2, "a random walk needs at least two ", closed ? "seasons" : "times", ", not ", size);
  std::vector<Edge> edges;
  for (int t = 1; t < size; ++t) edges.push_back({t - 1, t});
  if (closed && size == 2) edges[0].weight = 2;  // both steps of the ring join the same pair
  if (closed && size > 2) edges.push_back({0, size - 1});
  return {size, std::move(edges)};
}

int count_seasons(double period) {
  require(period >= 2 && period <= 1e8, "a period must have from two seasons to 1e8, not ", period);
  return static_cast<int>(std::lround(period));
}

/// Sums the noise twice, and removes what the constraints forbid. Q's condition number grows as the fourth
/// power of the times, which is too much for a factor of Q alone.
class SummedNoise final : public FieldRoot {
 public:
  explicit SummedNoise(const FieldStructure& walk) : walk_(walk) {}

  int n_noise() const override { return walk_.rank(); }
  void set_hyperparameters(std::span<const double> /*hyper*/) override {}
  void colour(std::span<const double> noise, std::span<double> values) override {
    values[0] = values[1] = 0;
    double slope = 0;
    for (std::size_t t = 0; t < noise.size(); ++t) values[t + 2] = values[t + 1] + (slope += noise[t]);
    for (const auto& [index, weight] : walk_.constraints) {  // they are orthogonal
      const double share = std::inner_product(weight.begin(), weight.end(), values.begin(), 0.) /
                           std::inner_product(weight.begin(), weight.end(), weight.begin(), 0.);
      for (const int t : index) values[t] -= share * weight[t];
    }
  }

 private:
  const FieldStructure& walk_;
};

std::vector<double> steps_from_middle(int n_times) {
  std::vector<double> steps(std::max(n_times, 0));
  std::iota(steps.begin(), steps.end(), -(n_times - 1) / 2.0);
  return steps;
}

}  // namespace

RW1Field::RW1Field(int n_times) : ICARField(chain(n_times, false), "rw1") {}

SeasonalField::SeasonalField(int n_seasons) : ICARField(chain(n_seasons, true), "seasonal") {}

Loading seasonal_loading(const std::vector<int>& time, double period) {
  const int n_seasons = count_seasons(period);
  IndexedColumn before, after;
  for (const int t : time) {
    const double remainder = std::fmod(t, period);
    const double place = (remainder < 0 ? remainder + period : remainder) * (n_seasons / period);
    const int season = std::min(static_cast<int>(place), n_seasons - 1);
    before.index.push_back(season);
    if (n_seasons == period) continue;
    before.weight.push_back(season + 1 - place);
    after.index.push_back((season + 1) % n_seasons);
    after.weight.push_back(place - season);
  }
  if (n_seasons == period) return Loading::of(std::move(before.index));
  return {{std::move(before), std::move(after)}};
}

RW2Field::RW2Field(int n_times) : FixedField("rw2", n_times) {
  require(n_times >= 3, "a second-order walk needs at least three times, not ", n_times);
  // The bands of D' D, where a row of D is (1, -2, 1) centred on an inner time.
  const auto inner = [&](int t) { return t > 0 && t < n_times - 1 ? 1.0 : 0.0; };
  Constraint level, slope{{}, steps_from_middle(n_times)};
  for (int t = 0; t < n_times; ++t) {
    const double bands[] = {inner(t - 1) + 4 * inner(t) + inner(t + 1), -2 * (inner(t) + inner(t + 1)), 1};
    for (int lag = 0; lag < std::min(3, n_times - t); ++lag) add_entry(t + lag, t, bands[lag]);
    level.index.push_back(t);
    level.weight.push_back(1);
    slope.weight[t] /= n_times;
  }
  slope.index = level.index;
  structure_.constraints = {level, slope};
  structure_.anchors = {0, n_times - 1};
}

std::unique_ptr<FieldRoot> RW2Field::root() const { return std::make_unique<SummedNoise>(structure_); }

AR1Field::AR1Field(int n_times, const Prior& rho) : Field("ar1", n_times) {
  structure_.hyperparameters = {rho_parameter(kind(), rho, -1)};
  for (int t = 0; t < n_times; ++t) structure_.pattern.push_back({t, t});
  for (int t = 1; t < n_times; ++t) structure_.pattern.push_back({t, t - 1});
}

double AR1Field::precision(std::span<const double> hyper, std::span<double> entries) const {
  const int size = structure_.n_levels;
  const double rho = hyper[0], innovation_share = (1 - rho) * (1 + rho);
  std::fill_n(entries.begin(), size, 1 + rho * rho);
  entries[0] = entries[size - 1] = size == 1 ? innovation_share : 1;
  std::fill_n(entries.begin() + size, size - 1, -rho);
  return std::log(innovation_share);
}

RW1::RW1(std::string name, std::vector<int> time, int n_times, const std::optional<Prior>& sigma)
    : FieldTerm(std::move(name), std::make_shared<RW1Field>(n_times), Loading::of(std::move(time)), sigma) {}

Seasonal::Seasonal(std::string name, const std::vector<int>& time, double period,
                   const std::optional<Prior>& sigma)
    : FieldTerm(std::move(name), std::make_shared<SeasonalField>(count_seasons(period)),
                seasonal_loading(time, period), sigma) {}

RW2::RW2(std::string name, std::vector<int> time, int n_times, double slope_mean, double slope_sd,
         const std::optional<Prior>& sigma)
    : SlopedTerm(std::move(name), std::make_shared<RW2Field>(n_times), Loading::of(std::move(time)),
                 {steps_from_middle(n_times), slope_mean, slope_sd}, sigma) {}

AR1::AR1(std::string name, std::vector<int> time, int n_times, const std::optional<Prior>& sigma,
         const Prior& rho)
    : FieldTerm(std::move(name), std::make_shared<AR1Field>(n_times, rho), Loading::of(std::move(time)),
                sigma) {}

}  // namespace gibbous
