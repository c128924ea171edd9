#pragma once

#include <Eigen/Core>

#include "gibbous/core/random.hpp"
#include "gibbous/core/workers.hpp"
#include "mixed/plan/plan.hpp"
#include "mixed/response.hpp"
#include "mixed/tuning.hpp"

namespace gibbous {

/// What the blocks of one chain share. Its tuning starts untrained, with the mix that `moves` asks for.
struct ChainState {
  ChainState(const Plan& plan, const Response& response, Moves moves, Rng rng, Workers& workers);

  void fill_normal(Eigen::VectorXd& values) {
    vector_rng.normal({values.data(), static_cast<std::size_t>(values.size())});
  }
  double level() const { return plan.own.level(free); }

  const Plan& plan;
  const Response& response;
  Moves moves;
  Workers* workers;
  Rng rng;
  VectorRng vector_rng;

  Eigen::VectorXd free;  ///< every hyperparameter, on the real line
  Eigen::VectorXd eta;   ///< by cell, predictor after predictor
  Tuning tuning;
  int radial_sweeps = 0;  ///< still to come; see SurrogateMove
};

}  // namespace gibbous
