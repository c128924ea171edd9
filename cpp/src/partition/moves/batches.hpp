// Faster forms of the two moves, for models whose modules are all continuous ones with a PredictiveTable.
//
// One item at a time, a move spends most of its time waiting: each logarithm needs the one before. Here
// several items go through the arithmetic side by side, and the moves stay exact.
#pragma once

#include "gibbous/core/workers.hpp"
#include "partition/moves/scorer.hpp"

namespace gibbous {

/// The same kernel as a Gibbs update of each item in turn. Most items stay where they are, so a batch chooses
/// as if all would. When one moves, the later ones choose again, with new weights for the two clusters.
void gibbs_scan_in_batches(Scorer& scorer, Rng& rng, const Workers& workers);

/// What dealing items to the two drafts of a split added to the log posterior, and its log probability.
struct Dealt {
  double gain = 0, log_chance = 0;
};

/// Goes on with the sequential allocation of a split, whose drafts have `sizes`, updating their predictives
/// only each time that they have grown by a fixed share. Any such rule is a valid proposal.
/// The items are dealt in random order. With `choosing` their `sides` are drawn; without, they are given, and
/// the work stops once the log probability is below `floor`.
Dealt deal_in_batches(Scorer& scorer, std::span<int> items, std::span<int> sides, std::array<int, 2> sizes,
                      bool choosing, double floor, Rng& rng, const Workers& workers);

}  // namespace gibbous
