#pragma once

#include <Eigen/Core>
#include <vector>

#include "gibbous/core/random.hpp"
#include "gibbous/core/workers.hpp"
#include "mixed/plan/plan.hpp"
#include "mixed/response.hpp"
#include "mixed/warmup/predictor_summary.hpp"

namespace gibbous {

/// What the blocks of one chain share.
struct ChainState {
  ChainState(const Plan& plan, const Response& response, Rng rng, Workers& workers)
      : plan(plan),
        response(response),
        workers(&workers),
        rng(rng),
        vector_rng(this->rng),
        eta(response.offset()),
        eta_summary(response.empirical_predictor(), response.family() == Family::binomial) {}

  bool has_size() const { return response.family() == Family::neg_binomial_2; }
  /// The negative binomial's r among these hyperparameters, and 1 for other families.
  double size(const Eigen::VectorXd& at) const {
    return has_size() ? plan.hyperparameters.back().prior.constrain(at[at.size() - 1]) : 1;
  }
  double size_log_prior(const Eigen::VectorXd& at) const {
    return has_size() ? plan.hyperparameters.back().prior.log_density(at[at.size() - 1]) : 0;
  }
  void fill_normal(Eigen::VectorXd& values) {
    vector_rng.normal({values.data(), static_cast<std::size_t>(values.size())});
  }

  const Plan& plan;
  const Response& response;
  Workers* workers;
  Rng rng;
  VectorRng vector_rng;

  Eigen::VectorXd free;  ///< every hyperparameter, on the real line
  Eigen::VectorXd eta;   ///< by cell

  PredictorSummary eta_summary;
};

}  // namespace gibbous
