// The planner merges rows into cells and groups the terms into blocks, once for all chains.
#pragma once

#include <memory>
#include <vector>

#include "gibbous/mixed/model.hpp"
#include "mixed/own_parameters.hpp"
#include "mixed/plan/block.hpp"
#include "mixed/plan/cells.hpp"

namespace gibbous {

/// Whether a term has only a few outcomes to each of its values, where the likelihood levels off.
bool is_faint_term(const Likelihood::Traits& traits, const PlacedTerm& term, double n_outcomes);

/// What is worked out once from a model's design and then shared by its chains. It points into the terms.
struct Plan {
  /// A term with a Kronecker is separated if that saves more than `least_saving`.
  Plan(const MixedModel& model, bool merge_rows, bool may_screen, const Workers& workers,
       double least_saving = 0);

  /// Those of the likelihood's parameters that move with the block. A spread trades off against the finest
  /// terms, and with those held it could hardly move, so only their block has it. Cuts are levels, and every
  /// block has them.
  std::vector<int> own_of(const Block& block) const;
  /// The block's hyperparameters, and then those.
  std::vector<int> hypers_of(const Block& block) const;
  /// Whether the Polya-Gamma move can serve the block.
  bool can_weigh(const Block& block) const { return traits.has_polya_gamma && !block.pattern.screened(); }

  // Of all the hyperparameters, on the real line.
  Eigen::VectorXd typical_hypers() const;
  double log_prior(const Eigen::VectorXd& free) const;
  /// Each puts its hyperparameter on the scale of a standard deviation: sigma, the root of a range (to which
  /// a rough field's sigma is tied), or the angle whose sine is the root of a share.
  std::vector<Warp> warps() const;

  /// A whole term, as it is reported.
  struct Reported {
    const Term* term;
    int first_hyper, first_latent;
    std::size_t n_summaries;
  };

  Likelihood::Traits traits;
  /// The spread of a response in units of its own, by which the first predictor is divided; otherwise 1.
  double unit;
  Cells cells;
  std::vector<Reported> terms;
  std::vector<Hyperparameter> hyperparameters;  ///< the terms'
  OwnParameters own;                            ///< these follow them
  int n_latent = 0;
  int n_shared = 0;  ///< values of the terms that are in every block: the fixed effects

  /// One block if its factor is affordable. Otherwise several, each drawn jointly with the fixed effects,
  /// which keeps crossed factors mixing at a cost linear in the rows (Papaspiliopoulos, Roberts and Zanella
  /// 2020).
  std::vector<std::unique_ptr<const Block>> blocks;
};

}  // namespace gibbous
