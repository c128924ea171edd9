// Incomplete and separated factors are cheap, but chains mix poorly where they are inaccurate. A pilot chain
// judges them at the posterior's mode, on a stream of its own, so that every chain and seed has the same
// plan.
#pragma once

#include "mixed/plan/plan.hpp"

namespace gibbous {

Plan choose_plan(const MixedModel& model, Moves moves, bool merge_rows, Workers& workers);

}  // namespace gibbous
