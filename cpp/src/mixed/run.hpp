// Whole runs of a mixed model: a warm-up that chains can share, and chains that store their draws.
#pragma once

#include <atomic>

#include "gibbous/mixed/model.hpp"
#include "mixed/plan/plan.hpp"
#include "mixed/response.hpp"

namespace gibbous {

/// What all the chains of a model read.
struct Prepared {
  Prepared(const MixedModel& model, Plan made, Moves moves)
      : plan(std::move(made)), response(model, plan), moves(moves) {}
  Prepared(const Prepared&) = delete;

  Plan plan;
  Response response;
  Moves moves;
};

Eigen::Index count_parameters(const MixedModel& model);

/// Throws std::invalid_argument if the options make no run, or its draws exceed the memory.
MixedDraws room_for_draws(const Control& control, const RunOptions& options, Eigen::Index n_parameters);
void record_chains(const Prepared& model, const Control& control, const RunOptions& options,
                   Eigen::Index n_parameters, MixedDraws& draws);

TunedStarts tune_starts(const Prepared& model, const Control& control, double ess,
                        const std::atomic<bool>& cancelled);

}  // namespace gibbous
