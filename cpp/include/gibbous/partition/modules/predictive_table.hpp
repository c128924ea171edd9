// Plain structures that a continuous module keeps current, and the vector kernels read.
#pragma once

namespace gibbous {

/// A log density in x. With q = curvature * (x - location)^2 it is constant + q for a normal, and
/// constant + exponent * log(1 + q) for a Student t.
struct Predictive {
  double location, constant, curvature, exponent;
};

/// The Predictives of eight clusters, field by field.
struct alignas(64) PredictiveBlock {
  static constexpr int kWidth = 8;
  double location[kWidth], constant[kWidth], curvature[kWidth], exponent[kWidth];
};

struct PredictiveTable {
  bool student;
  const double* values;            ///< by item; NaN where missing
  const PredictiveBlock* joining;  ///< for an item from outside, by cluster from 0 to K
  const Predictive* staying;       ///< for a member given the other members, by cluster
  const Predictive* drafts;        ///< for an item from outside, in the two drafts of a split
};

}  // namespace gibbous
