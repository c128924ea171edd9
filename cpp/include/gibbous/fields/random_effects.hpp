// Effects that are independent between groups, and that pool the groups through their shared variance
// (Gelman and Hill 2007). Groups are numbered from 0, and need not all have rows.
#pragma once

#include "gibbous/fields/field_term.hpp"

namespace gibbous {

/// Q = I.
class IIDField : public FixedField {
 public:
  explicit IIDField(int n_levels);
};

/// One effect for each group, N(0, sigma^2).
class RandomIntercept : public FieldTerm {
 public:
  RandomIntercept(std::string name, std::vector<int> group, int n_groups,
                  const std::optional<Prior>& sigma = {});
};

/// For each group, normal coefficients on the columns of Z.
///
/// The summaries are each column's sd, then the correlations (1, 2), (1, 3), ..., (2, 3), ...; the effects
/// are the coefficients, group after group. If the columns are correlated and the first is all ones, the
/// priors are on the effects at the other columns' means. What is reported always belongs to Z as given.
class RandomSlopes : public Term {
 public:
  /// `sigmas` has a prior for each column. `lkj_eta` is the shape of the correlations' LKJ prior, or 0 for
  /// uncorrelated coefficients.
  RandomSlopes(std::string name, const std::vector<int>& group, int n_groups, const Eigen::MatrixXd& Z,
               const std::vector<Prior>& sigmas, double lkj_eta = 2);

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  std::vector<std::string> summary_names() const override;
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;
  std::vector<double> hyperparameters_of(std::span<const double> summaries) const override;

  static constexpr int kMostColumns = 16;

 private:
  using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostColumns, kMostColumns>;
  /// The lower Cholesky factor of one group's covariance.
  Square covariance_factor(std::span<const double> hyper) const;

  int width_;
  bool correlated_;
  std::vector<double> centre_;
};

}  // namespace gibbous
