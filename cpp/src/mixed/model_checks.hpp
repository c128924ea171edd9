#pragma once

#include "gibbous/mixed/model.hpp"

namespace gibbous {

/// Each throws std::invalid_argument, naming the first row (from 0) or term that breaks a rule.
void check_observations(Family family, const Eigen::VectorXd& y, const Eigen::VectorXd& trials,
                        const Eigen::VectorXd& offset);
void check_terms(const MixedModel& model);
void check_state(const MixedModel& model, const MixedState& state);

}  // namespace gibbous
