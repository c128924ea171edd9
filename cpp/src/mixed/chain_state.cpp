#include "mixed/chain_state.hpp"

#include <numbers>

#include "mixed/settings.hpp"

namespace gibbous {

ChainState::ChainState(const Plan& plan, const Response& response, Moves moves, Rng rng, Workers& workers)
    : plan(plan),
      response(response),
      moves(moves),
      workers(&workers),
      rng(rng),
      vector_rng(this->rng),
      free(plan.typical_hypers()),
      eta(response.offset()),
      tuning{PredictorSummary(response.guess(), plan.cells.size(), plan.traits.levels_off), {}, {}} {
  for (const auto& block : plan.blocks) {
    const double share = moves == Moves::surrogate || !plan.can_weigh(*block) ? 0
                         : moves == Moves::automatic                          ? 0.5
                                                                              : 1;
    tuning.blocks.push_back(
        {GroupedMetropolis(plan.hypers_of(*block)), GroupedMetropolis(block->hypers),
         GroupedMetropolis(plan.own_of(*block)),
         StepSize(kSettings.moves.first_angle, kSettings.moves.angle_acceptance, std::numbers::pi),
         StepSize(kSettings.moves.first_scaling, kSettings.moves.scaling_acceptance,
                  kSettings.moves.longest_scaling),
         share});
  }
}

}  // namespace gibbous
