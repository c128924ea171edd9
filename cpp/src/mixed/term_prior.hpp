#pragma once

#include <Eigen/Core>
#include <vector>

#include "mixed/plan/block.hpp"

namespace gibbous {

/// One term's prior at some hyperparameters. Q is scale() times entries(), which are kept for as long as only
/// a scale changes.
class TermPrior {
 public:
  explicit TermPrior(const Block::Member& member);

  /// Takes the model's hyperparameters on the real line. Returns the log density of the term's own, plus half
  /// the log determinant of Q. Unless that is finite, nothing else may be read.
  double update(const Eigen::VectorXd& free);
  double scale() const { return scale_; }
  const std::vector<double>& entries() const { return entries_; }

  /// The term's part of a block's vector, which the next two read.
  void hold(const Eigen::VectorXd& x);
  /// Q x over scale(), in the order of the term's values.
  const Eigen::VectorXd& product();
  /// x'Q x.
  double form() { return scale_ * product().dot(held_); }

 private:
  const Block::Member* member_;
  std::vector<double> free_, hyper_, entries_;  // a scale is 1 in the last two
  double scale_ = 1, log_density_ = 0, log_determinant_ = 0;
  Eigen::VectorXd held_, product_;
  bool computed_ = false, multiplied_ = false;  // whether the entries, and the product, are up to date
};

}  // namespace gibbous
