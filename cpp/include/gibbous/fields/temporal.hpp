// Fields on a regular grid of times. Row i lies at position time[i], from 0; a time need not have rows.
// For independent effects by time, use RandomIntercept.
#pragma once

#include "gibbous/fields/areal.hpp"

namespace gibbous {

/// A random walk with increments N(0, sigma^2), which sums to zero.
class RW1 : public ICAR {
 public:
  RW1(std::string name, std::vector<int> time, int n_times, const Prior& sigma = Prior::half_cauchy(1));
};

/// The same walk on a ring of `period` seasons. Time t is in season t mod period.
class Seasonal : public ICAR {
 public:
  Seasonal(std::string name, std::vector<int> time, int period, const Prior& sigma = Prior::half_cauchy(1));
};

/// A walk with second differences N(0, sigma^2) that is orthogonal to every straight line, plus a line
/// through zero at the middle time, whose slope per step is N(slope_mean, slope_sd^2). It reports their sum.
class RW2 : public ScaledTerm {
 public:
  RW2(std::string name, std::vector<int> time, int n_times, double slope_mean, double slope_sd,
      const Prior& sigma = Prior::half_cauchy(1));

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  int n_effects() const override { return structure_.n_sparse; }
  void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
              std::span<double> effects) const override;

 private:
  double from_middle(int time) const { return time - (structure_.n_sparse - 1) / 2.0; }

  double slope_mean_, slope_sd_;
};

/// A stationary autoregression, x[t] = rho x[t - 1] + N(0, sigma^2).
class AR1 : public Term {
 public:
  AR1(std::string name, std::vector<int> time, int n_times, const Prior& sigma = Prior::half_cauchy(1),
      const Prior& rho = Prior::uniform(-1, 1));

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
};

}  // namespace gibbous
