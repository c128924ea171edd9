#pragma once

#include "gibbous/likelihoods/family.hpp"

namespace gibbous {

/// Multiplies each row's log likelihood by Batch::weight. A weight of 0 gives 0, whatever the row holds.
Family weighted(const Family& inner);

}  // namespace gibbous
