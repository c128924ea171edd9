#include "partition/moves/parameters.hpp"

#include "core/checks.hpp"

namespace gibbous {

Eigen::VectorXd all_parameters(const std::vector<Similarity>& modules) {
  Eigen::VectorXd all;
  for (const Similarity& similarity : modules) {
    const Eigen::VectorXd values = similarity.module->parameters();
    if (values.size() == 0) continue;
    all.conservativeResize(all.size() + values.size());
    all.tail(values.size()) = values;
  }
  return all;
}

void set_all_parameters(const std::vector<Similarity>& modules, const Eigen::VectorXd& all) {
  const Eigen::Index wanted = all_parameters(modules).size();
  require(all.size() == wanted, "the modules have ", wanted, " parameters, but ", all.size(), " were given");
  Eigen::Index used = 0;
  for (const Similarity& similarity : modules) {
    const Eigen::Index count = similarity.module->parameters().size();
    if (count > 0) similarity.module->set_parameters(all.segment(used, count));
    used += count;
  }
}

std::vector<Similarity> tempered(std::vector<Similarity> modules) {
  for (auto& [module, power] : modules) {
    if (power == 0 || power == 1 || module->parameters().size() == 0) continue;
    require(module->temper(power),
            "a module with parameters cannot have a power unless it overrides temper()");
    power = 1;
  }
  return modules;
}

void redraw_parameters(const std::vector<Similarity>& modules, bool near, Rng& rng) {
  constexpr int kSweepsFromNear = 3, kSweepsFromAnywhere = 100;
  for (int sweep = near ? kSweepsFromNear : kSweepsFromAnywhere; sweep > 0; --sweep) {
    for (const Similarity& similarity : modules) similarity.module->resample(rng);
  }
}

}  // namespace gibbous
