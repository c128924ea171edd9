// A smooth function of a number x: a cubic spline with a penalty on its curvature, read as a Gaussian prior
// (Wahba 1978; Wood 2017, chapter 5). The levels are the coefficients of B-splines, so a row reaches four.
#pragma once

#include <Eigen/Core>

#include "gibbous/fields/field_term.hpp"

namespace gibbous {

/// The natural cubic splines on some knots, which go on as lines beyond them; or the cyclic ones, for which
/// the last knot is the first again. There is a B-spline for each distinct knot.
class SplineBasis {
 public:
  static constexpr int kMostSize = 400;

  SplineBasis(std::vector<double> knots, bool cyclic);

  /// `count` knots from `low` to `high`. Half of their density is even, and half follows the distinct values
  /// of x, so both the bulk and the tail of a skewed column get some.
  static std::vector<double> place_knots(std::vector<double> x, int count, double low, double high);

  bool cyclic() const { return cyclic_; }
  int size() const { return static_cast<int>(knots_.size()) - cyclic_; }
  Loading loading(const std::vector<double>& x) const;
  /// The coefficients of the line with slope one that is zero at the mean of `x`.
  std::vector<double> line(const std::vector<double>& x) const;
  /// The integral of f''(x)^2, with the knots' span as the unit of x, as a quadratic form in the
  /// coefficients. Knots that crowd to under a third of the even spacing are charged as if they were that far
  /// apart, or the bulk of a skewed column could not bend.
  Eigen::MatrixXd penalty() const;

 private:
  double knot(int j) const;
  double centre(int j) const { return (knot(j - 1) + knot(j) + knot(j + 1)) / 3; }
  template <class Add>
  void fold(int j, double weight, Add add) const;

  double origin_, span_;
  std::vector<double> knots_;  // from 0 to 1
  bool cyclic_;
};

/// A spline whose precision is its penalty. Over the rows `x` it averages zero, is uncorrelated with x unless
/// it is cyclic, and has a mean variance of one.
class SplineField : public FixedField {
 public:
  /// `with_line` gives half of that variance to a straight line. A factor of a product needs it, as the
  /// product could otherwise hold nothing that is straight in x.
  SplineField(const SplineBasis& basis, const std::vector<double>& x, bool with_line = false);
};

/// A natural spline in x with `k` knots, plus a line whose slope is N(0, slope_sd^2). Its effects are the
/// coefficients of basis().
class Smooth : public SlopedTerm {
 public:
  Smooth(std::string name, const std::vector<double>& x, int k, double slope_sd, const Prior& sigma);

  const SplineBasis& basis() const { return basis_; }

 private:
  Smooth(std::string name, const std::vector<double>& x, SplineBasis basis, double slope_sd,
         const Prior& sigma);

  SplineBasis basis_;
};

}  // namespace gibbous
