#pragma once

#include <vector>

#include "gibbous/partition/module.hpp"

namespace gibbous::python {

/// Modules as Python passes them: (module, power) pairs.
using PoweredModules = std::vector<std::pair<Module*, double>>;

inline std::vector<Similarity> to_similarities(const PoweredModules& modules) {
  std::vector<Similarity> similarities;
  for (const auto& [module, power] : modules) similarities.emplace_back(module, power);
  return similarities;
}

}  // namespace gibbous::python
