#pragma once

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "linalg/constrained_gaussian.hpp"
#include "mixed/chain_state.hpp"
#include "mixed/plan/block.hpp"

namespace gibbous {

/// A block's values given its hyperparameters and a Gaussian likelihood.
class BlockFactor {
 public:
  /// It is a Gaussian in the values less `origin`, which must outlive it and may be empty.
  BlockFactor(const Block& block, const Eigen::VectorXd& origin);

  /// Factors Q(free) + A'WA. Returns the log posterior density of the terms' free hyperparameters, with the
  /// values integrated out and up to a constant; minus infinity where that cannot be computed.
  double factorize(const ChainState& chain, const Eigen::VectorXd& free, const Eigen::VectorXd& gram);

  /// The log prior density of those hyperparameters and the values, up to a constant.
  double log_prior(const Eigen::VectorXd& free, const Eigen::VectorXd& x);

  const ConstrainedGaussian& gaussian() const { return *gaussian_; }

 private:
  /// A term's prior, kept until its hyperparameters change.
  struct TermPrior {
    std::vector<double> free, hyper, entries;
    double log_density = 0;  // of the hyperparameters, with half the log determinant
    bool known = false;
  };

  double update_priors(const Eigen::VectorXd& free);
  double assemble(const Eigen::VectorXd& gram);
  double move_prior_to_origin();

  const Block* block_;
  const Eigen::VectorXd* origin_;
  std::unique_ptr<ConstrainedGaussian> gaussian_;
  std::vector<TermPrior> priors_;
};

}  // namespace gibbous
