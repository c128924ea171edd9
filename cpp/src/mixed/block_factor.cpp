#include "mixed/block_factor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gibbous {

namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

}

BlockFactor::BlockFactor(const Block& block, const Eigen::VectorXd& origin)
    : block_(&block),
      origin_(&origin),
      gaussian_(block.separation ? std::make_unique<SeparatedGaussian>(block.pattern, *block.separation)
                                 : std::make_unique<ConstrainedGaussian>(block.pattern)) {
  for (const auto& member : block.members) {
    const std::vector<double> hyper(member.structure().hyperparameters.size());
    priors_.push_back({hyper, hyper, std::vector<double>(member.structure().pattern.size())});
  }
}

double BlockFactor::update_priors(const Eigen::VectorXd& free) {
  double log_density = 0;
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Block::Member& member = block_->members[k];
    TermPrior& prior = priors_[k];
    const std::span at(free.data() + member.first_hyper, prior.free.size());
    if (!prior.known || !std::ranges::equal(at, prior.free)) {
      std::ranges::copy(at, prior.free.begin());
      prior.known = true;
      prior.log_density = 0;
      for (std::size_t j = 0; j < at.size(); ++j) {
        const Prior& hyperprior = member.structure().hyperparameters[j].prior;
        prior.hyper[j] = hyperprior.constrain(at[j]);
        prior.log_density += hyperprior.log_density(at[j]);
      }
      if (std::isfinite(prior.log_density))
        prior.log_density += member.term->precision(prior.hyper, prior.entries) / 2;
      if (member.unit != 1) {
        for (double& entry : prior.entries) entry *= member.unit * member.unit;
      }
    }
    log_density += prior.log_density;
  }
  return log_density;
}

double BlockFactor::log_prior(const Eigen::VectorXd& free, const Eigen::VectorXd& x) {
  double log_density = update_priors(free);
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Block::Member& member = block_->members[k];
    const double* entry = priors_[k].entries.data();
    for (const auto [row, column] : member.structure().pattern)
      log_density -=
          (row == column ? 0.5 : 1) * *entry++ * x[member.positions[row]] * x[member.positions[column]];
  }
  return std::isfinite(log_density) ? log_density : kImpossible;
}

double BlockFactor::factorize(const ChainState& chain, const Eigen::VectorXd& free,
                              const Eigen::VectorXd& gram) {
  double log_density = update_priors(free);
  if (!std::isfinite(log_density)) return kImpossible;

  log_density += assemble(gram);
  double log_integral = gaussian_->factorize(*chain.workers);
  if (std::isnan(log_integral) && block_->pattern.screened()) {
    assemble(gram);
    log_integral = gaussian_->factorize(*chain.workers, true);
  }
  log_density += log_integral;
  return std::isfinite(log_density) ? log_density : kImpossible;
}

/// Returns the prior's exponent at the origin.
double BlockFactor::assemble(const Eigen::VectorXd& gram) {
  Eigen::VectorXd& system = gaussian_->system();
  const Eigen::Index n_dense = block_->pattern.dense_size();
  std::copy_n(gram.data(), n_dense, system.data());
  std::fill(system.data() + n_dense, system.data() + system.size(), 0.);
  const auto add = [to = system.data()](const std::vector<std::int64_t>& slots, const double* entries) {
    for (const std::int64_t slot : slots) to[slot] += *entries++;
  };
  add(block_->gram_slots, gram.data() + n_dense);
  for (std::size_t k = 0; k < priors_.size(); ++k) add(block_->members[k].slots, priors_[k].entries.data());
  const double exponent = origin_->size() > 0 ? move_prior_to_origin() : 0;
  if (block_->separation)
    static_cast<SeparatedGaussian&>(*gaussian_)
        .add_product(priors_.back().entries.data(), gram.data() + n_dense);
  return exponent;
}

/// Takes Q origin off the system's linear term.
double BlockFactor::move_prior_to_origin() {
  const Eigen::VectorXd& origin = *origin_;
  const std::int64_t stride = block_->pattern.stride();
  double *linear = gaussian_->system().data() + block_->pattern.n_border(), exponent = 0;
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Block::Member& member = block_->members[k];
    const double* entry = priors_[k].entries.data();
    for (const auto [row, column] : member.structure().pattern) {
      const int a = member.positions[row], b = member.positions[column];
      const double value = (a == b ? 0.5 : 1) * *entry++;
      linear[a * stride] -= value * origin[b];
      linear[b * stride] -= value * origin[a];
      exponent -= value * origin[a] * origin[b];
    }
  }
  return exponent;
}

}  // namespace gibbous
