// The parameters of a list of modules, as one vector, module after module.
#pragma once

#include "gibbous/partition/module.hpp"

namespace gibbous {

Eigen::VectorXd all_parameters(const std::vector<Similarity>& modules);
/// Throws std::invalid_argument unless `all` has the right length.
void set_all_parameters(const std::vector<Similarity>& modules, const Eigen::VectorXd& all);

/// Hands its power to each module that has parameters, and returns the list with 1 in its place.
/// Throws std::invalid_argument if such a module cannot take one.
std::vector<Similarity> tempered(std::vector<Similarity> modules);

/// For a partition whose parameters were not kept: a run given that partition forgets the modules' old ones.
/// It is shorter where those are `near`, having come from another draw of the same posterior.
void redraw_parameters(const std::vector<Similarity>& modules, bool near, Rng& rng);

}  // namespace gibbous
