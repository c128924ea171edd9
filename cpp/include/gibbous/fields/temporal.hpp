// Fields on a regular grid of times: random walks for trends and seasons, and an autoregression for what
// passes (Rue and Held 2005, chapter 3). For independent effects by time, use RandomIntercept.
//
// In the terms, row i lies at position time[i], from 0; a time need not have rows.
#pragma once

#include "gibbous/fields/areal.hpp"

namespace gibbous {

/// A random walk with standard normal increments, which sums to zero.
class RW1Field : public ICARField {
 public:
  explicit RW1Field(int n_times);
};

/// The same walk on a ring.
class SeasonalField : public ICARField {
 public:
  explicit SeasonalField(int n_seasons);
};

/// For a ring of round(period) seasons, where time 0 is in the first. If `period` is not a whole number, a
/// time lies between two seasons, and gets a weighted mean of theirs.
Loading seasonal_loading(const std::vector<int>& time, double period);

/// A walk with standard normal second differences that is orthogonal to every straight line.
class RW2Field : public FixedField {
 public:
  explicit RW2Field(int n_times);

  std::unique_ptr<FieldRoot> root() const override;
};

/// A stationary autoregression, x[t] = rho x[t - 1] + N(0, 1).
class AR1Field : public Field {
 public:
  AR1Field(int n_times, const Prior& rho);

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
};

class RW1 : public FieldTerm {
 public:
  RW1(std::string name, std::vector<int> time, int n_times, const std::optional<Prior>& sigma = {});
};

/// `period` is in steps of the grid.
class Seasonal : public FieldTerm {
 public:
  Seasonal(std::string name, const std::vector<int>& time, double period,
           const std::optional<Prior>& sigma = {});
};

/// With a line through zero at the middle time, whose slope per step is N(slope_mean, slope_sd^2).
class RW2 : public SlopedTerm {
 public:
  RW2(std::string name, std::vector<int> time, int n_times, double slope_mean, double slope_sd,
      const std::optional<Prior>& sigma = {});
};

class AR1 : public FieldTerm {
 public:
  AR1(std::string name, std::vector<int> time, int n_times, const std::optional<Prior>& sigma = {},
      const Prior& rho = Prior::uniform(-1, 1));
};

}  // namespace gibbous
