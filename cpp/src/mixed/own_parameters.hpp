#pragma once

#include <Eigen/Core>
#include <vector>

#include "gibbous/likelihoods/likelihood.hpp"
#include "mcmc/warp.hpp"

namespace gibbous {

/// Values of a likelihood's parameters, in the form that a Batch points to.
class ParameterColumns {
 public:
  ParameterColumns() = default;
  ParameterColumns(const ParameterColumns&) = delete;
  ParameterColumns(ParameterColumns&&) = default;
  ParameterColumns& operator=(ParameterColumns&&) = default;

  operator const double* const*() const { return pointers_.data(); }

 private:
  friend class OwnParameters;
  Eigen::MatrixXd values_;
  std::vector<const double*> pointers_;
};

/// The likelihood's own parameters, which end a chain's list of hyperparameters. In `free` each lies on the
/// real line: by its prior's map, or for a cut after the first as the logarithm of the gap below it.
class OwnParameters {
 public:
  /// They start at `first` in that list. `unit` is the response's; see Plan::unit.
  OwnParameters(const Likelihood::Traits& traits, int first, double unit);

  int size() const { return static_cast<int>(parameters_.size()); }
  std::vector<int> positions() const;
  Warp warp(int k) const;

  // Each reads or writes only its own part of these lists.
  void set_typical(Eigen::VectorXd& free) const;
  void constrain(const Eigen::VectorXd& free, Eigen::VectorXd& hyper) const;
  void unconstrain(const Eigen::VectorXd& hyper, Eigen::VectorXd& free) const;
  double log_prior(const Eigen::VectorXd& free) const;
  void fill(const Eigen::VectorXd& free, ParameterColumns& columns) const;
  /// The first cut, with which the whole first predictor moves; 0 without cuts.
  double level(const Eigen::VectorXd& free) const { return cuts_ ? value(0, free, 0) : 0; }

 private:
  bool is_gap(int k) const { return cuts_ && k > 0; }
  double value(int k, const Eigen::VectorXd& free, double previous) const;

  std::vector<Parameter> parameters_;
  int first_;
  bool cuts_;
  double unit_;
};

}  // namespace gibbous
