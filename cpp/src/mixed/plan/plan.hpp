#pragma once

#include <memory>
#include <vector>

#include "gibbous/mixed/model.hpp"
#include "mixed/plan/block.hpp"
#include "mixed/plan/cells.hpp"

namespace gibbous {

/// What is worked out once from a model's design and then shared by its chains. It points into the terms.
struct Plan {
  Plan(const MixedModel& model, bool merge_rows, bool may_screen, const Workers& workers);

  Cells cells;
  std::vector<PlacedTerm> terms;
  std::vector<Hyperparameter> hyperparameters;  ///< the terms', and last the negative binomial's r
  int n_latent = 0;
  int n_shared = 0;  ///< values of the terms that are in every block: the fixed effects

  /// One block if its factor is affordable. Otherwise several, each drawn jointly with the fixed effects,
  /// which keeps crossed factors mixing at a cost linear in the rows (Papaspiliopoulos, Roberts and Zanella
  /// 2020).
  std::vector<std::unique_ptr<const Block>> blocks;
};

}  // namespace gibbous
