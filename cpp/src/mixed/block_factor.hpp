#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>
#include <vector>

#include "linalg/constrained_gaussian.hpp"
#include "mixed/chain_state.hpp"
#include "mixed/plan/block.hpp"
#include "mixed/term_prior.hpp"

namespace gibbous {

/// A block's values given its hyperparameters and a Gaussian likelihood.
class BlockFactor {
 public:
  /// It is a Gaussian in the values less `origin`, which must outlive it and may be empty.
  BlockFactor(const Block& block, const Eigen::VectorXd& origin);

  /// Factors Q(free) + A'WA. Returns the log posterior density of the terms' free hyperparameters, with the
  /// values integrated out and up to a constant; minus infinity where that cannot be computed.
  double factorize(const ChainState& chain, const Eigen::VectorXd& free, const Eigen::VectorXd& gram);

  const ConstrainedGaussian& gaussian() const { return *gaussian_; }
  /// Those of the block's members. Using them leaves the factor as it is.
  std::span<TermPrior> priors() { return priors_; }

 private:
  double assemble(const Eigen::VectorXd& gram);
  double move_prior_to_origin();

  const Block* block_;
  const Eigen::VectorXd* origin_;
  std::unique_ptr<ConstrainedGaussian> gaussian_;
  std::vector<TermPrior> priors_;
};

}  // namespace gibbous
