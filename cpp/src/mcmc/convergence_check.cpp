// The check after every fit: a screen by batch means, then full diagnostics of the suspicious columns.
#include <cmath>

#include "mcmc/columns.hpp"

namespace gibbous {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

constexpr Index kMostExamined = 32, kAlwaysExamined = 4;
constexpr double kSafetyFactor = 2.5;  // a rough ESS this many times the limit clears a column

/// Estimates the ESS of many series' means from the spread of the means of equal stretches.
class StretchMeans {
 public:
  explicit StretchMeans(Index width) : sum_(ArrayXd::Zero(width)), squares_(sum_) {}

  void add(const ArrayXd& means) {
    sum_ += means;
    squares_ += means.square();
    ++count_;
  }
  ArrayXd mean() const { return sum_ / count_; }
  ArrayXd ess(const ArrayXd& mean_square) const {
    return (mean_square - mean().square()) * (count_ - 1) / (squares_ / count_ - mean().square()).max(1e-300);
  }

 private:
  ArrayXd sum_, squares_;
  double count_ = 0;
};

void add_row(const double* row, Index stride, Index width, const double* centre, double* __restrict sum,
             double* __restrict folded, double* __restrict squares) {
  for (Index k = 0; k < width; ++k) {
    const double y = row[k * stride] - centre[k];
    sum[k] += y;
    folded[k] += std::abs(y);
    squares[k] += y * y;
  }
}

/// A rough, cautious ESS for the `width` columns from `first`: infinite if constant, and 0 if not finite.
/// It is the least of the estimates for location and for spread, from batches and from half chains.
ArrayXd screen(const DrawsView& draws, int n_chains, Index first, Index width, const Workers& workers) {
  const Index length = draws.n_rows / n_chains, half = length / 2, stride = draws.column_stride;
  const Index n_batches = std::min<Index>(half, std::max(2, 32 / n_chains));
  const auto row = [&](Index index) {
    return ArrayXd::NullaryExpr(width,
                                [from = &draws(index, first), stride](Index k) { return from[k * stride]; });
  };
  ArrayXd centre = row(0);
  for (Index k = 1; k < 64; ++k) centre += (row(k * draws.n_rows / 64) - centre) / static_cast<double>(k + 1);

  StretchMeans batches(width), folded_batches(width), halves(width), folded_halves(width);
  ArrayXd squares = ArrayXd::Zero(width), sum(width), folded(width), half_sum(width), half_folded(width);
  for (Index index = 0; index < 2 * n_chains; ++index) {
    const Index start = index / 2 * length + index % 2 * (length - half);
    half_sum = half_folded = ArrayXd::Zero(width);
    for (Index batch = 0; batch < n_batches; ++batch) {
      workers.checkpoint();
      const Index from = start + batch * half / n_batches, to = start + (batch + 1) * half / n_batches;
      sum = folded = ArrayXd::Zero(width);
      for (Index i = from; i < to; ++i) {
        add_row(&draws(i, first), stride, width, centre.data(), sum.data(), folded.data(), squares.data());
      }
      half_sum += sum;
      half_folded += folded;
      batches.add(sum /= static_cast<double>(to - from));
      folded_batches.add(folded /= static_cast<double>(to - from));
    }
    halves.add(half_sum /= static_cast<double>(half));
    folded_halves.add(half_folded /= static_cast<double>(half));
  }

  squares /= static_cast<double>(2 * n_chains * half);
  ArrayXd ess = batches.ess(squares).min(folded_batches.ess(squares));
  ess = ess.min(2 * halves.ess(squares).min(folded_halves.ess(squares)));  // these are far noisier
  // Outliers hide slow mixing from moments. The ratio below is 0.64 for a normal, and less in heavy tails.
  ess *= (folded_halves.mean().square() / squares / 0.4).min(1.0).square();
  const ArrayXd distance = folded_halves.mean();
  for (Index k = 0; k < width; ++k) {
    ess[k] = distance[k] == 0 ? HUGE_VAL : std::isfinite(ess[k]) ? ess[k] : 0;
  }
  return ess;
}

/// The limits for one of `n_columns` columns.
class Limits {
 public:
  Limits(int n_chains, Index n_columns, Scrutiny scrutiny) : n_halves_(2. * n_chains) {
    const double count = static_cast<double>(n_columns), freedom = n_halves_ - 1, spread = 2 / (9 * freedom);
    ess = std::min(100. * n_chains, 400.);
    // An estimate of an ESS near the limit is off by some 12%, and the least of many is lower than that.
    if (scrutiny == Scrutiny::screened)
      ess *= std::exp(-0.12 * std::sqrt(2 * std::log(std::max(1., count / 10))));
    // The chi-square quantile over its degrees of freedom (Wilson and Hilferty), at about 0.01 / n_columns.
    chance_ = std::pow(1 - spread + std::sqrt(2 * std::log(100 * count) * spread), 3);
  }

  bool passes(const Convergence& found) const {
    const double least = std::min(found.ess_bulk, found.ess_tail);
    // In converged chains, R-hat^2 - 1 is about n_halves / ESS times a chi-square over its degrees of
    // freedom.
    return least >= ess && !(found.rhat > std::max(1.01, std::sqrt(1 + chance_ * n_halves_ / least)));
  }

  double ess;

 private:
  double n_halves_, chance_;
};

}  // namespace

std::vector<Convergence> find_unconverged(const DrawsView& draws, int n_chains, Workers& workers,
                                          Scrutiny scrutiny) {
  check_draws(draws, n_chains);
  if (draws.n_columns == 0) return {};
  if (draws.n_rows / n_chains < 4) return {{0, NAN, NAN, NAN}};

  constexpr Index kWidth = 512;
  std::vector<std::pair<double, Index>> rough(draws.n_columns);
  workers.for_each(static_cast<int>((draws.n_columns + kWidth - 1) / kWidth), [&](int task) {
    const Index first = task * kWidth, width = std::min(kWidth, draws.n_columns - first);
    const ArrayXd ess = screen(draws, n_chains, first, width, workers);
    for (Index k = 0; k < width; ++k) rough[first + k] = {ess[k], first + k};
  });

  const Limits limits(n_chains, draws.n_columns, scrutiny);
  const bool in_full = scrutiny == Scrutiny::in_full;
  Index count = in_full ? draws.n_columns : std::min(kMostExamined, draws.n_columns);
  std::partial_sort(rough.begin(), rough.begin() + count, rough.end());
  const auto cleared = [&](Index k) {
    return std::isinf(rough[k].first) ||
           (!in_full && k >= kAlwaysExamined && rough[k].first > kSafetyFactor * limits.ess);
  };
  while (count > 0 && cleared(count - 1)) --count;
  Eigen::MatrixXd suspects(draws.n_rows, count);
  for (Index i = 0; i < draws.n_rows; ++i) {
    for (Index k = 0; k < count; ++k) suspects(i, k) = draws(i, rough[k].second);
  }

  std::vector<Convergence> failed = diagnose(suspects, n_chains, workers);
  std::erase_if(failed, [&](const Convergence& found) { return limits.passes(found); });
  for (auto& found : failed) found.column = rough[found.column].second;
  std::ranges::stable_sort(failed, {}, [](const Convergence& found) {
    return std::isnan(found.ess_bulk) ? 0 : std::min(found.ess_bulk, found.ess_tail);
  });
  return failed;
}

std::vector<Convergence> find_unconverged(const DrawsView& draws, int n_chains, Scrutiny scrutiny) {
  Workers workers;
  return find_unconverged(draws, n_chains, workers, scrutiny);
}

}  // namespace gibbous
