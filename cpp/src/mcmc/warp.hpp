#pragma once

#include <cmath>
#include <numbers>

#include "mcmc/archive.hpp"

namespace gibbous {

/// A smooth increasing map that draws a long tail of the real line into a short interval.
///
/// Where the data cannot tell a small scale from none, its logarithm has an exponential tail, and two scales
/// that trade off lie along the arms of an L. As standard deviations they lie on a short arc, which is easy
/// to propose.
class Warp {
 public:
  /// The identity.
  Warp() = default;
  /// log(1 + exp(rate * (x - centre))) / rate: like exp(rate * x) in the tail where that vanishes, and like x
  /// in the other.
  static Warp one_tail(double rate) { return {Kind::one_tail, rate}; }
  /// atan(exp(x / 2)), which takes a logit to the arcsine scale.
  static Warp both_tails() { return {Kind::both_tails, 0.5}; }

  /// Bends a little beyond `typical`, so that the bulk is on the tail's side.
  Warp around(double typical) const {
    Warp moved = *this;
    if (kind_ == Kind::one_tail) moved.centre_ = typical + 1 / rate_;
    return moved;
  }

  double operator()(double x) const {
    const double t = rate_ * (x - centre_);
    if (kind_ == Kind::none) return x;
    if (kind_ == Kind::both_tails) return std::atan(std::exp(t));
    return (std::fmax(t, 0) + std::log1p(std::exp(-std::abs(t)))) / rate_;
  }

  double slope(double x) const {
    const double t = rate_ * (x - centre_);
    return kind_ == Kind::none         ? 1
           : kind_ == Kind::both_tails ? rate_ / (2 * std::cosh(t))
                                       : 1 / (1 + std::exp(-t));
  }

  bool reaches(double y) const {
    return kind_ == Kind::none || (rate_ * y > 0 && (kind_ == Kind::one_tail || y < std::numbers::pi / 2));
  }

  /// The image of y in the nearer end of the range; infinite if there is none.
  double mirror(double y) const {
    if (kind_ == Kind::none) return HUGE_VAL;
    return kind_ == Kind::both_tails && y > std::numbers::pi / 4 ? std::numbers::pi - y : -y;
  }

  double inverse(double y) const {
    if (kind_ == Kind::none) return y;
    if (kind_ == Kind::both_tails) return std::log(std::tan(y)) / rate_;
    return centre_ + y + std::log(-std::expm1(-rate_ * y)) / rate_;
  }

  void visit(Archive& archive) { archive(kind_, rate_, centre_); }

 private:
  enum class Kind { none, one_tail, both_tails };
  Warp(Kind kind, double rate) : kind_(kind), rate_(rate) {}

  Kind kind_ = Kind::none;
  double rate_ = 1, centre_ = 0;
};

}  // namespace gibbous
