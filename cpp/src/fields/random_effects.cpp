#include "gibbous/fields/random_effects.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "fields/parts.hpp"

namespace gibbous {
namespace {

std::string pair_label(int first, int second) {
  return '[' + std::to_string(first + 1) + ',' + std::to_string(second + 1) + ']';
}

}  // namespace

IIDField::IIDField(int n_levels) : FixedField("iid", n_levels) {
  for (int level = 0; level < n_levels; ++level) add_entry(level, level, 1);
}

RandomIntercept::RandomIntercept(std::string name, std::vector<int> group, int n_groups,
                                 const std::optional<Prior>& sigma)
    : FieldTerm(std::move(name), std::make_shared<IIDField>(n_groups), Loading::of(std::move(group)), sigma) {
}

RandomSlopes::RandomSlopes(std::string name, const std::vector<int>& group, int n_groups,
                           const Eigen::MatrixXd& Z, const std::vector<Prior>& sigmas, double lkj_eta)
    : Term(std::move(name)), width_(static_cast<int>(Z.cols())), correlated_(lkj_eta != 0) {
  const std::string& term = this->name();
  require(Z.cols() >= 1 && Z.cols() <= kMostColumns, term, " needs from 1 to ", kMostColumns, " columns");
  require(Z.rows() == std::ssize(group) && Z.rows() > 0, term, " needs a group for each of its rows");
  require(std::ssize(sigmas) == width_, term, " needs a prior for the scale of each column");
  require(lkj_eta >= 0, term, ": lkj_eta must not be negative");
  require(n_groups < std::numeric_limits<int>::max() / (2 * width_), term, " has too many groups");
  check_index(term, group, n_groups);
  check_finite(term, Z);

  structure_.n_rows = Z.rows();
  structure_.n_sparse = n_groups * width_;
  structure_.border.resize(Z.rows(), 0);
  const auto all_ones = [&](int k) { return (Z.col(k).array() == 1).all(); };
  for (int k = 0; k < width_; ++k) {
    centre_.push_back(k > 0 && correlated_ && all_ones(0) ? Z.col(k).mean() : 0);
    IndexedColumn& column = structure_.indexed.emplace_back();
    for (const int own : group) column.index.push_back(own * width_ + k);
    if (centre_[k] != 0 || !all_ones(k)) {
      for (const double value : Z.col(k)) column.weight.push_back(value - centre_[k]);
    }
    Hyperparameter& scale = structure_.hyperparameters.emplace_back(scale_parameter(term, sigmas[k]));
    scale.name += '[' + std::to_string(k + 1) + ']';
    if (const double sd = spread(Z.col(k)); sd > 0) scale.typical /= sd;
  }
  // Under LKJ, the correlation of i and j given the columns before j is beta distributed, independently of
  // the others (Lewandowski, Kurowicka and Joe 2009).
  for (int j = 0; correlated_ && j < width_; ++j) {
    const double shape = lkj_eta + (width_ - 2 - j) / 2.0;
    for (int i = j + 1; i < width_; ++i) {
      structure_.hyperparameters.push_back(
          {"partial_cor" + pair_label(j, i), Prior::beta(shape, shape, -1, 1), 0});
    }
  }
  for (int first = 0; first < structure_.n_sparse; first += width_) {
    for (int j = 0; j < width_; ++j) {
      for (int i = j; i < (correlated_ ? width_ : j + 1); ++i)
        structure_.pattern.push_back({first + i, first + j});
    }
  }
}

RandomSlopes::Square RandomSlopes::covariance_factor(std::span<const double> hyper) const {
  Square factor = Square::Zero(width_, width_);
  for (int i = 0; i < width_; ++i) factor(i, i) = hyper[i];  // the sd that the columns so far leave
  const double* partial = hyper.data() + width_;
  for (int j = 0; correlated_ && j < width_; ++j) {
    for (int i = j + 1; i < width_; ++i, ++partial) {
      factor(i, j) = *partial * factor(i, i);
      factor(i, i) *= std::sqrt((1 - *partial) * (1 + *partial));
    }
  }
  return factor;
}

double RandomSlopes::precision(std::span<const double> hyper, std::span<double> entries) const {
  const Square factor = covariance_factor(hyper);
  Square inverse = Square::Zero(width_, width_);
  double log_determinant = 0;
  for (int j = 0; j < width_; ++j) {
    for (int i = j; i < width_; ++i) {
      inverse(i, j) = ((i == j) - factor.row(i).dot(inverse.col(j))) / factor(i, i);
    }
    log_determinant -= 2 * std::log(factor(j, j));
  }
  std::size_t per_group = 0;
  for (int j = 0; j < width_; ++j) {
    for (int i = j; i < (correlated_ ? width_ : j + 1); ++i)
      entries[per_group++] = inverse.col(i).dot(inverse.col(j));
  }
  for (std::size_t done = per_group, n = structure_.pattern.size(); done < n; done *= 2)
    std::copy_n(entries.begin(), std::min(done, n - done),
                entries.begin() + static_cast<std::ptrdiff_t>(done));
  return log_determinant * (structure_.n_sparse / width_);
}

std::vector<std::string> RandomSlopes::summary_names() const {
  std::vector<std::string> names = Term::summary_names();
  names.resize(width_);
  for (int j = 0; correlated_ && j < width_; ++j) {
    for (int i = j + 1; i < width_; ++i) names.push_back("cor" + pair_label(j, i));
  }
  return names;
}

void RandomSlopes::report(std::span<const double> hyper, std::span<const double> x,
                          std::span<double> summaries, std::span<double> effects) const {
  Square factor = covariance_factor(hyper);
  std::ranges::copy(x, effects.begin());
  for (int k = 1; k < width_; ++k) {
    factor.row(0) -= centre_[k] * factor.row(k);
    for (std::size_t first = 0; first < x.size(); first += width_)
      effects[first] -= centre_[k] * x[first + k];
  }
  for (int k = 0; k < width_; ++k) summaries[k] = factor.row(k).norm();
  double* correlation = summaries.data() + width_;
  for (int j = 0; correlated_ && j < width_; ++j) {
    for (int i = j + 1; i < width_; ++i)
      *correlation++ = factor.row(i).dot(factor.row(j)) / (summaries[i] * summaries[j]);
  }
}

std::vector<double> RandomSlopes::hyperparameters_of(std::span<const double> summaries) const {
  std::vector<double> hyper = Term::hyperparameters_of(summaries);
  if (!correlated_) return hyper;
  Eigen::MatrixXd covariance(width_, width_);
  const double* correlation = summaries.data() + width_;
  for (int j = 0; j < width_; ++j) {
    for (int i = j; i < width_; ++i)
      covariance(i, j) = covariance(j, i) = summaries[i] * summaries[j] * (i == j ? 1 : *correlation++);
  }
  for (int k = 1; k < width_; ++k) covariance.row(0) += centre_[k] * covariance.row(k);
  for (int k = 1; k < width_; ++k) covariance.col(0) += centre_[k] * covariance.col(k);
  for (int k = 0; k < width_; ++k) hyper[k] = std::sqrt(covariance(k, k));
  // Taking out each column in turn leaves the covariance of the later ones given it.
  double* partial = hyper.data() + width_;
  for (int j = 0; j < width_; ++j) {
    for (int i = j + 1; i < width_; ++i) {
      *partial++ = covariance(i, j) / std::sqrt(covariance(i, i) * covariance(j, j));
      const double slope = covariance(i, j) / covariance(j, j);
      covariance.row(i) -= slope * covariance.row(j);
    }
  }
  return hyper;
}

}  // namespace gibbous
