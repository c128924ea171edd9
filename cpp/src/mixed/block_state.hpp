#pragma once

#include <Eigen/Core>

#include "mixed/block_factor.hpp"
#include "mixed/block_rows.hpp"
#include "mixed/settings.hpp"

namespace gibbous {

/// One chain's copy of a block: what all its moves work on. Its Gaussians are in the deviation of the values
/// from tuning.origin, so that the predictors are rows.centre + A deviation.
struct BlockState {
  BlockState(int index, ChainState& chain)
      : block(*chain.plan.blocks[index]),
        chain(chain),
        tuning(chain.tuning.blocks[index]),
        rows(block, chain),
        factor(block, tuning.origin),
        candidate(block, tuning.origin),
        x(Eigen::VectorXd::Zero(block.pattern.size())) {}

  bool is_faint() const {
    return std::ranges::any_of(block.members, [&](const Block::Member& member) {
      return is_faint_term(chain.plan.traits, member, chain.response.n_outcomes());
    });
  }
  /// Whether warm-up has found that the data say little about each cell.
  bool is_vague() const {
    const double variance = chain.tuning.predictors.mean_variance();
    return variance > kSettings.vagueness.variance ||
           (variance > kSettings.vagueness.faint_variance && is_faint());
  }

  auto shared() { return x.segment(block.pattern.n_nodes(), chain.plan.n_shared); }

  /// Valid until the next call.
  const Eigen::VectorXd& deviation(const Eigen::VectorXd& values) {
    return tuning.origin.size() == 0 ? values : deviation_ = values - tuning.origin;
  }
  void set_deviation(const Eigen::VectorXd& deviation) {
    x = deviation;
    if (tuning.origin.size() > 0) x += tuning.origin;
  }
  /// The chain's predictors from these values, and the other way round: the centre from the predictors.
  void predict(const Eigen::VectorXd& values) { rows.predict(deviation(values), 1, rows.centre, chain.eta); }
  void find_centre() { rows.predict(deviation(x), -1, chain.eta, rows.centre); }

  const Block& block;
  ChainState& chain;
  BlockTuning& tuning;
  BlockRows rows;
  BlockFactor factor, candidate;  ///< at the current hyperparameters, and at proposed ones
  Eigen::VectorXd x;              ///< by position

 private:
  Eigen::VectorXd deviation_;
};

}  // namespace gibbous
