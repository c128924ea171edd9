#pragma once

#include <vector>

namespace gibbous {

/// One series cut into half chains of at least two draws, with its R-hat and effective sample size.
class SplitChains {
 public:
  SplitChains(int n_halves, int length);

  /// Takes the halves one after another.
  void set(const double* values);
  double rhat() const;
  /// By Geyer's initial monotone sequence. A constant series counts in full.
  double ess();

 private:
  double* half(int index);
  double autocorrelation(int lag);
  void sum_all_lags();

  int n_halves_, length_;
  std::vector<double> centred_;   // each half less its mean, and zeros after it
  std::vector<double> means_;     // of the halves
  std::vector<double> products_;  // summed over the halves, for as many lags as have been needed
  double within_ = 0, pooled_ = 0;
};

}  // namespace gibbous
