#pragma once

#include "gibbous/mixed/model.hpp"

namespace gibbous {

/// Each throws std::invalid_argument, naming the first row (from 0) or term that breaks a rule.
void check_observations(const MixedModel& model);
void check_terms(const MixedModel& model);
void check_state(const MixedModel& model, const MixedState& state);

}  // namespace gibbous
