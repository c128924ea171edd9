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
  for (const auto& member : block.members) priors_.emplace_back(member);
}

double BlockFactor::factorize(const ChainState& chain, const Eigen::VectorXd& free,
                              const Eigen::VectorXd& gram) {
  double log_density = 0;
  for (TermPrior& prior : priors_) log_density += prior.update(free);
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
  block_->gram_slots.add(1, gram.data() + n_dense, system.data());
  for (std::size_t k = 0; k < priors_.size(); ++k)
    block_->members[k].slots.add(priors_[k].scale(), priors_[k].entries().data(), system.data());
  const double exponent = origin_->size() > 0 ? move_prior_to_origin() : 0;
  if (block_->separation)
    static_cast<SeparatedGaussian&>(*gaussian_)
        .add_product(priors_.back().scale(), priors_.back().entries().data(), gram.data() + n_dense);
  return exponent;
}

/// Takes Q origin off the system's linear term.
double BlockFactor::move_prior_to_origin() {
  const std::int64_t stride = block_->pattern.stride();
  double *linear = gaussian_->system().data() + block_->pattern.n_border(), exponent = 0;
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    TermPrior& prior = priors_[k];
    prior.hold(*origin_);
    const double scale = prior.scale(), *product = prior.product().data();
    for (const int position : block_->members[k].positions) linear[position * stride] -= scale * *product++;
    exponent -= prior.form() / 2;
  }
  return exponent;
}

}  // namespace gibbous
