#pragma once

#include <Eigen/Core>
#include <vector>

#include "mixed/block_factor.hpp"
#include "mixed/block_rows.hpp"

namespace gibbous {

/// One chain's copy of a block: what both moves work on.
struct BlockState {
  BlockState(const Block& block, ChainState& chain)
      : block(block),
        chain(chain),
        rows(block, chain),
        factor(block),
        candidate(block),
        x(Eigen::VectorXd::Zero(block.pattern.size())) {
    for (const auto& member : block.members) {
      for (int j = 0; j < std::ssize(member.structure().hyperparameters); ++j)
        hypers.push_back(member.first_hyper + j);
    }
  }

  auto shared() { return x.segment(block.pattern.n_nodes(), chain.plan.n_shared); }

  const Block& block;
  ChainState& chain;
  BlockRows rows;
  BlockFactor factor, candidate;  ///< at the current hyperparameters, and at proposed ones
  std::vector<int> hypers;        ///< its terms' places in ChainState::free
  Eigen::VectorXd x;              ///< by position
};

}  // namespace gibbous
