#include <cmath>
#include <numbers>

#include "mcmc/columns.hpp"
#include "mcmc/series_kernels.hpp"
#include "mcmc/split_chains.hpp"

namespace gibbous {
namespace {

/// The normal quantile for p <= 1/2: Abramowitz and Stegun's 26.2.23, then a step of Halley's method.
double lower_normal_quantile(double p) {
  const double t = std::sqrt(-2 * std::log(p));
  const double x =
      (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
  const double excess = 0.5 * std::erfc(-x / std::numbers::sqrt2) - p;
  const double step = excess * std::sqrt(2 * std::numbers::pi) * std::exp(x * x / 2);
  return x - step / (1 + x * step / 2);
}

/// Entry first + last is the normal score of values tied from position `first` to `last` of `n` sorted ones.
std::vector<double> normal_scores(std::size_t n) {
  std::vector<double> scores(2 * n - 1);
  for (std::size_t k = 0; k + 1 < n; ++k) {
    scores[k] =
        lower_normal_quantile((0.5 * static_cast<double>(k) + 0.625) / (static_cast<double>(n) + 0.25));
    scores[2 * n - 2 - k] = -scores[k];
  }
  return scores;
}

/// Copies the two halves of each chain of this length. The middle draw of an odd one is left out.
void keep_halves(std::span<const double> values, int length, std::span<double> kept) {
  const int half = length / 2;
  for (std::size_t from = 0, to = 0; from < values.size(); from += length, to += 2 * half) {
    std::copy_n(&values[from], half, &kept[to]);
    std::copy_n(&values[from + length - half], half, &kept[to + half]);
  }
}

/// Diagnoses one column after another.
class Diagnostician {
 public:
  Diagnostician(int n_chains, int length, const std::vector<double>& scores)
      : length_(length),
        n_(2 * n_chains * (length / 2)),
        scores_(scores),
        chains_(2 * n_chains, length / 2),
        kept_(n_),
        sorted_(n_),
        folded_(n_),
        series_(n_),
        folded_order_(n_) {}

  void diagnose(std::span<const double> values, Convergence& result) {
    const Moments moments = series_kernels().moments(values.data(), std::ssize(values));
    if (moments.has_nan || !std::isfinite(moments.highest - moments.lowest)) return;
    if (moments.highest == moments.lowest) return;
    keep_halves(values, length_, kept_);

    statistics_.reset(kept_, moments.lowest, moments.highest);
    statistics_.sort(order_);
    for (int k = 0; k < n_; ++k) sorted_[k] = kept_[order_[k]];
    set_scores(sorted_, order_);
    result.rhat = chains_.rhat();
    result.ess_bulk = chains_.ess();
    fold();
    set_scores(folded_, folded_order_);
    result.rhat = std::fmax(result.rhat, chains_.rhat());

    constexpr double tails[] = {0.05, 0.95};
    double cuts[2];
    statistics_.reset(values, moments.lowest, moments.highest);
    statistics_.quantiles(tails, cuts);
    for (const double cut : cuts) {
      std::ranges::transform(kept_, series_.begin(), [cut](double x) { return x <= cut ? 1.0 : 0.0; });
      chains_.set(series_.data());
      result.ess_tail = std::fmin(result.ess_tail, chains_.ess());
    }
  }

 private:
  void set_scores(const std::vector<double>& sorted, const std::vector<int>& order) {
    for (std::size_t first = 0, last = 0; first < sorted.size(); last = first) {
      while (last + 1 < sorted.size() && sorted[last + 1] == sorted[first]) ++last;
      const double score = scores_[first + last];
      for (; first <= last; ++first) series_[order[first]] = score;
    }
    chains_.set(series_.data());
  }

  /// Sorts the distances from the median, by merging the two sides.
  void fold() {
    int below = n_ / 2 - 1, above = n_ / 2;
    const double median = sorted_[below] / 2 + sorted_[above] / 2;
    for (int k = 0; k < n_; ++k) {
      const double down = below >= 0 ? median - sorted_[below] : HUGE_VAL;
      const double up = above < n_ ? sorted_[above] - median : HUGE_VAL;
      const int take_below = down < up;
      folded_[k] = std::min(down, up);
      folded_order_[k] = order_[above + take_below * (below - above)];
      below -= take_below;
      above += 1 - take_below;
    }
  }

  int length_, n_;
  const std::vector<double>& scores_;
  SplitChains chains_;
  OrderStatistics statistics_;
  std::vector<double> kept_, sorted_, folded_, series_;
  std::vector<int> order_, folded_order_;
};

}  // namespace

std::vector<Convergence> diagnose(const DrawsView& draws, int n_chains, Workers& workers) {
  check_draws(draws, n_chains);
  std::vector<Convergence> results(draws.n_columns);
  for (Eigen::Index column = 0; column < draws.n_columns; ++column) results[column] = {column, NAN, NAN, NAN};
  const int length = static_cast<int>(draws.n_rows / n_chains);
  if (length < 4 || results.empty()) return results;
  const auto scores = normal_scores(2 * n_chains * (length / 2));
  for_each_column(draws, workers, [&] {
    return [&, one = Diagnostician(n_chains, length, scores)](Eigen::Index column, auto values) mutable {
      one.diagnose(values, results[column]);
    };
  });
  return results;
}

std::vector<Convergence> diagnose(const DrawsView& draws, int n_chains) {
  Workers workers;
  return diagnose(draws, n_chains, workers);
}

Eigen::VectorXd ess_of_means(const DrawsView& draws, int n_chains, Workers& workers) {
  check_draws(draws, n_chains);
  Eigen::VectorXd sizes = Eigen::VectorXd::Constant(draws.n_columns, NAN);
  const int length = static_cast<int>(draws.n_rows / n_chains);
  if (length < 4 || draws.n_columns == 0) return sizes;
  for_each_column(draws, workers, [&] {
    return
        [&, chains = SplitChains(2 * n_chains, length / 2),
         kept = std::vector<double>(2 * n_chains * (length / 2))](Eigen::Index column, auto values) mutable {
          const Moments moments = series_kernels().moments(values.data(), std::ssize(values));
          if (moments.has_nan || !std::isfinite(moments.highest - moments.lowest)) return;
          keep_halves(values, length, kept);
          chains.set(kept.data());
          sizes[column] = chains.ess();
        };
  });
  return sizes;
}

}  // namespace gibbous
