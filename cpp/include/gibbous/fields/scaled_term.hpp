#pragma once

#include "gibbous/mixed/term.hpp"

namespace gibbous {

/// A fixed precision matrix R, which a term divides by a variance.
struct UnitPrecision {
  std::vector<double> entries;
  int rank = 0;

  /// Writes R / variance at the start of `out`. Returns its log determinant, up to a constant.
  double write(double variance, std::span<double> out) const;
};

/// A term with precision R / sigma^2, and sigma as its one hyperparameter.
class ScaledTerm : public Term {
 public:
  double precision(std::span<const double> hyper, std::span<double> entries) const override {
    return unit_.write(hyper[0] * hyper[0], entries);
  }

 protected:
  /// Row i gets value index[i] of `size`.
  ScaledTerm(std::string name, std::vector<int> index, int size, const Prior& sigma);

  UnitPrecision unit_;
};

}  // namespace gibbous
