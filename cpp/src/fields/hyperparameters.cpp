#include "gibbous/fields/hyperparameters.hpp"

#include <algorithm>
#include <cmath>

#include "gibbous/fields/random_effects.hpp"

namespace gibbous {

HyperparameterReader::HyperparameterReader(const Term& term)
    : count_(term.structure().hyperparameters.size()) {
  const std::size_t width = term.structure().indexed.size();
  if (dynamic_cast<const RandomSlopes*>(&term) == nullptr || count_ == width) return;
  // A unit slope on a centred column is reported with an intercept of minus the centre.
  std::vector<double> hyper(count_, 0.5), summaries(count_), effects(width);
  centre_.resize(width);
  for (std::size_t k = 1; k < width; ++k) {
    std::vector<double> one_group(width);
    one_group[k] = 1;
    term.report(hyper, one_group, summaries, effects);
    centre_[k] = -effects[0];
  }
}

std::vector<double> HyperparameterReader::operator()(std::span<const double> summaries) const {
  std::vector<double> hyper(summaries.begin(), summaries.begin() + std::min(count_, summaries.size()));
  if (centre_.empty()) return hyper;
  const int width = static_cast<int>(centre_.size());
  Eigen::MatrixXd covariance(width, width);
  const double* correlation = summaries.data() + width;
  for (int j = 0; j < width; ++j) {
    for (int i = j; i < width; ++i)
      covariance(i, j) = covariance(j, i) = summaries[i] * summaries[j] * (i == j ? 1 : *correlation++);
  }
  for (int k = 1; k < width; ++k) covariance.row(0) += centre_[k] * covariance.row(k);
  for (int k = 1; k < width; ++k) covariance.col(0) += centre_[k] * covariance.col(k);
  for (int k = 0; k < width; ++k) hyper[k] = std::sqrt(covariance(k, k));
  // Taking out each column in turn leaves the covariance of the later ones given it.
  double* partial = hyper.data() + width;
  for (int j = 0; j < width; ++j) {
    for (int i = j + 1; i < width; ++i) {
      *partial++ = covariance(i, j) / std::sqrt(covariance(i, i) * covariance(j, j));
      const double slope = covariance(i, j) / covariance(j, j);
      covariance.row(i) -= slope * covariance.row(j);
    }
  }
  return hyper;
}

}  // namespace gibbous
