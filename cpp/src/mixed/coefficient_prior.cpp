#include "gibbous/mixed/coefficient_prior.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "core/checks.hpp"
#include "linalg/dense_factors.hpp"
#include "mixed/column_runs.hpp"
#include "mixed/earlier_columns.hpp"

namespace gibbous {
namespace {

using Eigen::MatrixXd, Eigen::VectorXd;
using Entries = SparseMatrix::InnerIterator;

enum Kind { kGiven = -2, kConstant = -1, kDummy, kCovariate };

Eigen::Map<const Eigen::ArrayXd> stored_values(const SparseMatrix& X, int j) {
  return {X.valuePtr() + X.outerIndexPtr()[j], X.col(j).nonZeros()};
}

bool is_dummy(const SparseMatrix& X, int j) { return (stored_values(X, j) == 1).all(); }

std::vector<int> kinds_of_columns(const SparseMatrix& X, const GivenPriors& given) {
  std::vector<int> kinds(X.cols());
  for (int j = 0; j < X.cols(); ++j) {
    const auto values = stored_values(X, j);
    if (!given.empty() && given[j]) {
      kinds[j] = kGiven;
    } else if (values.size() == 0) {  // an empty cell goes with its neighbours
      kinds[j] = j > 0 ? std::max<int>(kinds[j - 1], kDummy) : kDummy;
    } else if (values.size() == X.rows() && (values == values[0]).all()) {
      kinds[j] = kConstant;
    } else {
      kinds[j] = is_dummy(X, j) ? kDummy : kCovariate;
    }
  }
  return kinds;
}

/// Goes through X's runs, and gives each its independent values and their columns of `mixing`.
class PriorBuilder {
 public:
  PriorBuilder(const SparseMatrix& X, const GivenPriors& given, PredictorScale scale)
      : X_(X),
        kinds_(kinds_of_columns(X, given)),
        runs_(column_runs(X, kinds_)),
        unit_(scale.unit),
        level_sd_(scale.level_sd),
        column_means_(X.transpose() * VectorXd::Constant(X.rows(), 1 / static_cast<double>(X.rows()))),
        level_(VectorXd::Zero(X.cols())),
        earlier_(X.rows(), X.cols(), 1 + count_dense_columns()) {
    find_level();
    mean_ = scale.location * level_;
    for (const ColumnRun& run : runs_) {
      const int j = run.first;
      if (kinds_[j] == kGiven) {
        add_given(j, *given[j]);
      } else if (kinds_[j] == kConstant && level_[j] != 0) {
        add_value(level_, level_sd_);
      } else if (kinds_[j] == kDummy) {
        add_factor(run);
      } else if (run.is_long()) {
        add_slopes_by_level(run);
      } else {
        for (int k = 0; k < run.count; ++k) add_covariate(j + k);
      }
    }
  }

  CoefficientPrior finish() const {
    SparseMatrix mixing(X_.cols(), std::ssize(sd_));
    mixing.setFromTriplets(entries_.begin(), entries_.end());
    return {mean_, mixing, Eigen::Map<const VectorXd>(sd_.data(), std::ssize(sd_)), level_};
  }

 private:
  static constexpr int kReference = -1, kNowhere = -2;

  int count_dense_columns() const {
    int count = 0;
    for (const ColumnRun& run : runs_) count += run.is_long() || kinds_[run.first] == kGiven ? 0 : run.count;
    require(count <= kMostDenseColumns, "X has ", count,
            " columns besides the dummies of large factors; the limit is ", kMostDenseColumns);
    return count;
  }

  void find_level() {
    const auto constant = std::ranges::find(kinds_, kConstant) - kinds_.begin();
    const auto full = std::ranges::find_if(runs_, [&](const ColumnRun& run) {
      return kinds_[run.first] == kDummy && X_.middleCols(run.first, run.count).nonZeros() == X_.rows();
    });
    if (constant < X_.cols()) {
      level_[constant] = 1 / X_.coeff(0, constant);
    } else if (full != runs_.end()) {
      level_ = all_of(*full);
    } else {
      return;
    }
    earlier_.add_constant({VectorXd::Ones(X_.rows()), level_});
  }

  VectorXd all_of(const ColumnRun& run) const {
    VectorXd weights = VectorXd::Zero(X_.cols());
    weights.segment(run.first, run.count).setOnes();
    return weights;
  }
  Combination column(int j) const { return {X_.col(j), VectorXd::Unit(X_.cols(), j)}; }
  VectorXd centred(const VectorXd& weights) const { return weights - column_means_.dot(weights) * level_; }

  /// Adds to the next value's column of `mixing`.
  void enter(const VectorXd& weights) {
    for (int j = 0; j < weights.size(); ++j) {
      if (weights[j] != 0) entries_.emplace_back(j, sd_.size(), weights[j]);
    }
  }

  /// Appends an independent value, with these weights and any that were entered since the last one.
  void add_value(const VectorXd& weights, double sd) {
    enter(weights);
    sd_.push_back(sd * unit_);
  }

  /// For each column of `inner`, the column of `outer` that holds all its rows; kReference if no column holds
  /// any, and kNowhere otherwise.
  std::vector<int> containing(const ColumnRun& outer, const ColumnRun& inner) const {
    std::vector<int> of_row(X_.rows(), kReference), found(inner.count, kNowhere);
    for (int j = outer.first; j < outer.first + outer.count; ++j) {
      for (Entries entry(X_, j); entry; ++entry) of_row[entry.row()] = j;
    }
    for (int k = 0; k < inner.count; ++k) {
      Entries entry(X_, inner.first + k);
      if (entry) found[k] = of_row[entry.row()];
      while (entry && of_row[entry.row()] == found[k]) ++entry;
      if (entry) found[k] = kNowhere;
    }
    return found;
  }

  /// The cells of an interaction that lie in one level of an earlier factor. They are all measured from the
  /// same reference cell, whose effect they therefore share.
  std::vector<std::vector<int>> cells_by_margin(const ColumnRun& run) const {
    std::vector<std::vector<int>> groups;
    for (const ColumnRun& margin : runs_) {
      if (run.count < 3 || margin.first == run.first) break;
      if (kinds_[margin.first] != kDummy) continue;
      std::map<int, std::vector<int>> cells;
      const std::vector<int> found = containing(margin, run);
      for (int k = 0; k < run.count; ++k) cells[found[k]].push_back(k);
      for (auto& [level, own] : cells) {
        if (level >= 0 && own.size() > 1 && std::ssize(own) < run.count) groups.push_back(std::move(own));
      }
    }
    return groups;
  }

  /// Each level's prior sd, as a share of kEffect. A few rows often lack any event by chance, and under a
  /// wide prior that would pass for a discovery. The cells of an interaction are all small, and do not count.
  VectorXd shares_of_levels(const ColumnRun& run) const {
    VectorXd rows(run.count);
    for (int k = 0; k < run.count; ++k) rows[k] = static_cast<double>(X_.col(run.first + k).nonZeros());
    const double largest = std::max(rows.maxCoeff(), static_cast<double>(X_.rows()) - rows.sum());
    const Eigen::ArrayX<bool> is_rare = rows.array() <= std::min(10., largest / 10);
    const auto holds_run = [&](const ColumnRun& margin) {
      if (margin.first >= run.first || kinds_[margin.first] != kDummy) return false;
      const std::vector<int> found = containing(margin, run);
      const auto is_held = [&](int k) { return found[k] >= 0 || rows[k] == 0; };
      return std::ranges::all_of(std::views::iota(0, run.count), is_held);
    };
    if (!is_rare.any() || std::ranges::any_of(runs_, holds_run)) return VectorXd::Ones(run.count);
    return 1 - 0.5 * is_rare.cast<double>();
  }

  /// All of a factor's coefficients share the reference level's effect; or, if there is none, the level.
  void add_factor(const ColumnRun& run) {
    const bool is_level = level_[run.first] != 0;
    const double shared_sd = is_level ? level_sd_ : DefaultSd::kEffect;
    const auto groups = cells_by_margin(run);
    const VectorXd shares = shares_of_levels(run);
    if (run.is_long()) {
      for (int k = 0; k < run.count; ++k) {
        entries_.emplace_back(run.first + k, sd_.size(), 1);
        add_value({}, shares[k] * DefaultSd::kEffect);
      }
      for (const auto& group : groups) {
        for (const int k : group) entries_.emplace_back(run.first + k, sd_.size(), 1);
        add_value({}, DefaultSd::kEffect);
      }
      return add_value(is_level ? level_ : centred(all_of(run)), shared_sd);
    }
    // The same covariance, from no more values than there are columns.
    MatrixXd covariance = shares.cwiseAbs2().asDiagonal();
    covariance.array() += std::pow(shared_sd / DefaultSd::kEffect, 2);
    for (const auto& group : groups) covariance(group, group).array() += 1;
    const MatrixXd root = lower_root(covariance);
    for (int k = 0; k < run.count; ++k) {
      VectorXd weights = VectorXd::Zero(X_.cols());
      weights.segment(run.first, run.count) = root.col(k);
      add_value(is_level ? weights : centred(weights), DefaultSd::kEffect);
      earlier_.add(column(run.first + k));
    }
  }

  /// The level stays at a covariate's centre. A dummy is left as it is, which keeps it sparse.
  void add_given(int j, Normal prior) {
    if (!level_.isZero(0) && !is_dummy(X_, j)) {
      const ColumnSpread spread = column_spread(X_.col(j));
      const VectorXd shift = (spread.skewed ? spread.crowd : column_means_[j]) * level_;
      mean_ -= prior.mean * shift;
      enter(-shift);
    }
    mean_[j] = prior.mean;
    entries_.emplace_back(j, sd_.size(), 1);
    sd_.push_back(prior.sd);
  }

  void add_covariate(int j) {
    const Combination own = column(j);
    const double low = own.values.minCoeff(), high = own.values.maxCoeff();
    if (low < high && (own.values.array() == low || own.values.array() == high).all()) {
      earlier_.add(own);
      add_value(centred(own.weights) * (std::sqrt(2.) / (high - low)), DefaultSd::kEffect);
    } else {
      add_value(earlier_.standardise(own), DefaultSd::kSlope);
    }
  }

  /// The weights of a column of `run`, or of its reference level.
  void for_each_weight(const ColumnRun& run, int column, const auto& visit) const {
    if (column >= 0) visit(column, 1.);
    if (column != kReference) return;
    const VectorXd weights = level_ - all_of(run);
    for (int j = 0; j < weights.size(); ++j) {
      if (weights[j] != 0) visit(j, weights[j]);
    }
  }

  /// A covariate times the dummies of a large factor. To stay sparse, it is freed only of the runs that have
  /// a column for each of its own, and by one regression for all levels.
  void add_slopes_by_level(const ColumnRun& run) {
    std::vector<std::pair<ColumnRun, std::vector<int>>> margins;
    for (const ColumnRun& margin : runs_) {
      if (margin.first == run.first) break;
      if (margin.count + 1 < run.count) continue;
      std::vector<int> found = containing(margin, run);
      const bool has_reference = kinds_[margin.first] == kDummy && !level_.isZero(0);
      std::set<int> seen;
      bool pairs_up = true;
      for (int k = 0; k < run.count; ++k) {
        if (X_.col(run.first + k).nonZeros() == 0) continue;
        pairs_up &= found[k] >= (has_reference ? kReference : 0) && seen.insert(found[k]).second;
      }
      if (pairs_up) margins.emplace_back(margin, std::move(found));
    }

    const auto n_margins = std::ssize(margins);
    MatrixXd columns(X_.rows(), n_margins + 1);  // each margin's columns added up, and last the run's own
    for (int m = 0; m < n_margins; ++m) {
      VectorXd weights = VectorXd::Zero(X_.cols());
      for (const int column : margins[m].second)
        for_each_weight(margins[m].first, column, [&](int j, double w) { weights[j] += w; });
      columns.col(m) = combine_columns(X_, weights);
    }
    columns.col(n_margins) = combine_columns(X_, all_of(run));
    std::vector<int> rows;  // without the reference level's, whose zeros are not values of the covariate
    for (int row = 0; row < X_.rows(); ++row) {
      if (!columns.row(row).isZero(0)) rows.push_back(row);
    }
    if (rows.empty()) rows.push_back(0);
    const auto summed = [&](Eigen::Index m) {
      return Combination{columns.col(m)(rows), VectorXd::Unit(n_margins + 1, m)};
    };
    EarlierColumns pooled(std::ssize(rows), n_margins + 1, n_margins + 1);
    for (int m = 0; m < n_margins; ++m) {
      if (m == 0 && kinds_[margins[m].first.first] == kDummy) {
        pooled.add_constant(summed(m));
      } else {
        pooled.add(summed(m));
      }
    }
    const VectorXd shares = pooled.standardise(summed(n_margins));

    VectorXd shared = VectorXd::Zero(X_.cols());  // the reference level's slope
    for (int k = 0; k < run.count; ++k) {
      const auto put = [&](int j, double weight) {
        entries_.emplace_back(j, sd_.size(), weight);
        shared[j] += weight;
      };
      put(run.first + k, shares[n_margins]);
      for (int m = 0; m < n_margins; ++m)
        for_each_weight(margins[m].first, margins[m].second[k],
                        [&](int j, double w) { put(j, shares[m] * w); });
      add_value({}, DefaultSd::kSlope);
    }
    add_value(shared, DefaultSd::kSlope);
  }

  const SparseMatrix& X_;
  const std::vector<int> kinds_;
  const std::vector<ColumnRun> runs_;
  const double unit_, level_sd_;
  const VectorXd column_means_;
  VectorXd level_;  // the weights that give a column of ones, or zeros if there are none
  EarlierColumns earlier_;

  VectorXd mean_;
  std::vector<Eigen::Triplet<double>> entries_;
  std::vector<double> sd_;
};

}  // namespace

void check_design(const SparseMatrix& X) {
  require(X.rows() > 0 && X.cols() > 0, "X needs at least one row and one column");
  for (int j = 0; j < X.cols(); ++j) {
    for (Entries entry(X, j); entry; ++entry)
      require(std::isfinite(entry.value()), "X: column ", j, " has a value that is not finite");
  }
}

CoefficientPrior default_coefficient_prior(const SparseMatrix& X, const GivenPriors& given,
                                           PredictorScale scale) {
  check_design(X);
  require(given.empty() || std::ssize(given) == X.cols(), "X has ", X.cols(), " columns but ", given.size(),
          " priors");
  require(std::isfinite(scale.location) && std::isfinite(scale.unit) && scale.unit > 0 && scale.level_sd > 0,
          "a predictor needs a finite location and a positive, finite unit and level_sd");
  if (X.isCompressed() && (X.coeffs() != 0).all()) return PriorBuilder(X, given, scale).finish();
  return default_coefficient_prior(X.pruned(), given, scale);
}

}  // namespace gibbous
