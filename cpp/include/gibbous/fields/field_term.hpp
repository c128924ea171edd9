// The terms that are made of a field, a loading and a scale.
#pragma once

#include <optional>

#include "gibbous/core/random.hpp"
#include "gibbous/core/workers.hpp"
#include "gibbous/fields/field.hpp"

namespace gibbous {

/// sigma times a field, which the rows reach through a loading. The hyperparameters are "sigma" and then the
/// field's, and a draw reports an effect for each level.
class FieldTerm : public Term {
 public:
  /// Without `sigma`, the scale gets default_scale_prior().
  FieldTerm(std::string name, SharedField field, const Loading& loading,
            const std::optional<Prior>& sigma = {});

  const Field& field() const { return *field_; }

  /// A subclass whose Q is anything but the field's over sigma^2 must clear TermStructure::scaled_rank.
  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  double precision_work() const override { return field_->precision_work(); }
  int n_effects() const override { return field_->structure().n_levels; }
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

  /// For each column of hyperparameters, a column of summaries and effects drawn from the prior given them.
  Eigen::MatrixXd draw_prior(const Eigen::MatrixXd& hypers, Rng& rng,
                             const Workers& workers = Workers()) const;

 protected:
  /// A subclass with more values than the field's draws those here, given the field's at the start of `x`.
  virtual void draw_other_values(std::span<double> /*x*/, Rng& /*rng*/) const {}

 private:
  SharedField field_;
};

/// Straight lines that a field's penalty leaves free, with slopes that are N(mean, sd^2) whatever sigma is.
struct Lines {
  /// Each level's place along its line. With several copies of a field, those of one copy: each gets a line.
  std::vector<double> places;
  double mean, sd;
};

/// A FieldTerm plus lines. It reports their sum. A row's levels must all lie on one line.
class SlopedTerm : public FieldTerm {
 public:
  SlopedTerm(std::string name, SharedField field, const Loading& loading, Lines lines,
             const std::optional<Prior>& sigma = {});

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

 private:
  void draw_other_values(std::span<double> x, Rng& rng) const override;

  Lines lines_;  // x is the field's values, and then each slope less its mean
};

/// The matrix I - left * right', with a row of both for each level.
struct Projection {
  Eigen::MatrixXd left, right;
};

/// A FieldTerm whose effects are projected. The field must have one layer, and only sums as constraints.
class ProjectedTerm : public FieldTerm {
 public:
  ProjectedTerm(std::string name, SharedField field, const Loading& loading, const Projection& projection,
                const std::optional<Prior>& sigma = {});

  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

 private:
  void draw_other_values(std::span<double> x, Rng& rng) const override;

  Eigen::MatrixXd basis_, correction_;  // x is (phi, basis' phi), and the effects are (I, correction) x
};

}  // namespace gibbous
