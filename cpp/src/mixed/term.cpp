#include "gibbous/mixed/term.hpp"

#include <algorithm>

namespace gibbous {

std::vector<std::string> Term::summary_names() const {
  std::vector<std::string> names;
  for (const auto& hyperparameter : structure_.hyperparameters) names.push_back(hyperparameter.name);
  return names;
}

void Term::report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
                  std::span<double> effects) const {
  std::ranges::copy(hyper, summaries.begin());
  std::ranges::copy(x, effects.begin());
}

}  // namespace gibbous
