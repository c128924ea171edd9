#pragma once

#include "gibbous/mixed/term.hpp"

namespace gibbous {

/// The hyperparameters behind the summaries of one of the term's draws: the inverse of Term::report.
/// They are the first summaries, except for correlated slopes.
class HyperparameterReader {
 public:
  explicit HyperparameterReader(const Term& term);
  std::vector<double> operator()(std::span<const double> summaries) const;

 private:
  std::size_t count_;
  std::vector<double> centre_;  // of each column of correlated slopes; else empty
};

}  // namespace gibbous
