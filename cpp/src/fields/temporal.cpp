#include "gibbous/fields/temporal.hpp"

#include <algorithm>
#include <cmath>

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

std::vector<int> seasons(std::vector<int> time, int period) {
  for (int& t : time) t %= std::max(period, 1);
  return time;
}

}  // namespace

RW1::RW1(std::string name, std::vector<int> time, int n_times, const Prior& sigma)
    : ICAR(std::move(name), std::move(time), chain(n_times, false), sigma) {}

Seasonal::Seasonal(std::string name, std::vector<int> time, int period, const Prior& sigma)
    : ICAR(std::move(name), seasons(std::move(time), period), chain(period, true), sigma) {}

RW2::RW2(std::string name, std::vector<int> time, int n_times, double slope_mean, double slope_sd,
         const Prior& sigma)
    : ScaledTerm(std::move(name), std::move(time), n_times, sigma),
      slope_mean_(slope_mean),
      slope_sd_(slope_sd) {
  require(n_times >= 3, this->name(), " needs at least three times, not ", n_times);
  require(std::isfinite(slope_mean) && std::isfinite(slope_sd) && slope_sd > 0, this->name(),
          ": the slope's prior needs a finite mean and a positive, finite sd");
  // The bands of D' D, where a row of D is (1, -2, 1) centred on an inner time.
  const auto inner = [&](int t) { return t > 0 && t < n_times - 1 ? 1.0 : 0.0; };
  Constraint level, line;
  for (int t = 0; t < n_times; ++t) {
    const double bands[] = {inner(t - 1) + 4 * inner(t) + inner(t + 1), -2 * (inner(t) + inner(t + 1)), 1};
    for (int lag = 0; lag < std::min(3, n_times - t); ++lag) {
      structure_.pattern.push_back({t + lag, t});
      unit_.entries.push_back(bands[lag]);
    }
    level.index.push_back(t);
    level.weight.push_back(1);
    line.weight.push_back(from_middle(t) / n_times);
  }
  unit_.rank = n_times - 2;
  line.index = level.index;
  structure_.constraints = {level, line};
  structure_.anchors = {0, n_times - 1};

  structure_.pattern.push_back({n_times, n_times});
  structure_.border.resize(structure_.n_rows, 1);
  std::ranges::transform(structure_.indexed[0].index, structure_.border.data(),
                         [&](int t) { return from_middle(t); });
  if (slope_mean != 0) structure_.offset = slope_mean * structure_.border.col(0);
}

double RW2::precision(std::span<const double> hyper, std::span<double> entries) const {
  entries[unit_.entries.size()] = 1 / (slope_sd_ * slope_sd_);
  return ScaledTerm::precision(hyper, entries);
}

void RW2::report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
                 std::span<double> effects) const {
  summaries[0] = hyper[0];
  for (int t = 0; t < structure_.n_sparse; ++t) effects[t] = x[t] + (slope_mean_ + x.back()) * from_middle(t);
}

AR1::AR1(std::string name, std::vector<int> time, int n_times, const Prior& sigma, const Prior& rho)
    : Term(std::move(name)) {
  add_values(structure_, this->name(), std::move(time), n_times);
  structure_.hyperparameters = {scale_parameter(this->name(), sigma), rho_parameter(this->name(), rho, -1)};
  add_identity(structure_, 0, n_times);
  for (int t = 1; t < n_times; ++t) structure_.pattern.push_back({t, t - 1});
}

double AR1::precision(std::span<const double> hyper, std::span<double> entries) const {
  const int size = structure_.n_sparse;
  const double tau = 1 / (hyper[0] * hyper[0]), rho = hyper[1], innovation_share = (1 - rho) * (1 + rho);
  std::fill_n(entries.begin(), size, tau * (1 + rho * rho));
  entries[0] = entries[size - 1] = size == 1 ? tau * innovation_share : tau;
  std::fill_n(entries.begin() + size, size - 1, -tau * rho);
  return size * std::log(tau) + std::log(innovation_share);
}

}  // namespace gibbous
