// The engine's one cost model: rough processor cycles for each kind of work on a block. The planner and
// warm-up choose by these counts and never by the clock, so the machine's load cannot change a draw.
#pragma once

#include "gibbous/likelihoods/likelihood.hpp"

namespace gibbous {

struct Block;

struct Cost {
  Cost() = default;
  Cost(const Block& block, const Likelihood::Traits& traits);

  double gram = 0;        ///< summing A'WA over the cells
  double likelihood = 0;  ///< one pass for the predictors, the likelihood and its gradient
  double fit = 0;         ///< fitting the surrogate to the likelihood
  double factor = 0;      ///< assembling and factoring the block's precision
  double solve = 0;       ///< one triangular solve with that factor

  /// A typical sweep, by which the planner compares groupings of the terms.
  double sweep() const { return 2 * factor + gram + 3 * likelihood; }
  /// One Hamiltonian step.
  double gradient() const { return 2 * solve + likelihood; }
  /// One proposal of hyperparameters in the surrogate move.
  double proposal(bool refits, bool with_spread) const {
    return (refits ? (with_spread ? fit : likelihood) + gram : 0) + factor + solve + 0.7 * likelihood;
  }
  /// Drawing the Polya-Gamma weights and summing them; `n_single` cells have at most one trial.
  double weights(double n_cells, double n_single) const {
    return 25 * n_single + 80 * (n_cells - n_single) + gram;
  }
  /// The rest of a Polya-Gamma move.
  double given_weights(int n_proposals, bool own_parameters) const {
    return (1 + n_proposals) * factor + solve + (own_parameters ? 2.3 : 0.3) * likelihood;
  }
};

}  // namespace gibbous
