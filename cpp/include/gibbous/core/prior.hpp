#pragma once

#include <memory>
#include <string>
#include <vector>

namespace gibbous {

/// The prior of one hyperparameter, and the map between its support and the real line.
class Prior {
 public:
  static Prior half_cauchy(double scale);
  static Prior half_normal(double scale);
  static Prior exponential(double rate);
  static Prior gamma(double shape, double rate);
  static Prior log_normal(double log_mean, double log_sd);
  /// On the whole real line, as for an ordinal model's cuts. It takes no power or bounds.
  static Prior normal(double mean, double sd);
  static Prior uniform(double lower, double upper);
  /// A beta distribution stretched from (0, 1) to (lower, upper).
  static Prior beta(double a, double b, double lower = 0, double upper = 1);
  /// A density that is linear between increasing `points`, and 0 beyond them. It need not integrate to one.
  static Prior tabulated(std::vector<double> points, std::vector<double> densities);

  /// The same distribution, put on value^power: -2 for the precision of a scale, -0.5 for 1 / sqrt(r).
  Prior on_power(double power) const;
  /// Restricted to values in [lower, upper].
  Prior truncated(double lower, double upper) const;

  /// The support of the value.
  double lower() const { return lower_; }
  double upper() const { return upper_; }

  /// The probability of a smaller value, and its inverse.
  double cdf(double value) const;
  double quantile(double probability) const;

  /// The value at a point of the real line: itself under a normal prior, lower + exp(free), or a logistic
  /// curve between finite bounds. Between positive bounds far apart it is exp(free), which keeps the ridge of
  /// a scale and a range straight; points outside the bounds then have no density.
  double constrain(double free) const;
  enum class Map { shifted_log, logistic, log, identity };
  Map map() const;
  double unconstrain(double value) const;
  /// The log density of `free`, Jacobian included, up to a constant.
  double log_density(double free) const;
  /// unconstrain(value), or a central point if the support excludes `value`.
  double free_near(double value) const;

 private:
  enum class Kind { half_cauchy, half_normal, gamma, log_normal, beta, normal, tabulated };
  struct Table;
  Prior(Kind kind, double first, double second, double from, double to);
  /// The distribution's mass below `point`, or above it, before any power or truncation.
  double tail(double point, bool above) const;

  Kind kind_;
  double first_, second_;  // the distribution's parameters
  double from_, to_;       // its own support
  double power_ = 1;
  double lower_, upper_;
  std::shared_ptr<const Table> table_;
};

struct Hyperparameter {
  std::string name;  ///< "sigma", "rho", "range", ...
  Prior prior;
  double typical;  ///< chains start around this value, or inside the prior's support if that excludes it
  bool is_scale = false;  ///< whether the term's values grow in proportion to it
};

}  // namespace gibbous
