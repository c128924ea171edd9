// Prediction for items that were not in a fit. In each draw a new item joins a cluster, or opens one, with
// probability proportional to the process's weight times its covariates' predictives. New items do not
// inform each other.
#pragma once

#include "gibbous/core/workers.hpp"
#include "gibbous/partition/labels.hpp"
#include "gibbous/partition/module.hpp"
#include "gibbous/partition/process.hpp"

namespace gibbous {

/// A fitted model, extended to new items: the Data and the modules hold the fitted items, then the new ones.
/// Prediction works on clones, so every module must have one.
struct ExtendedModel {
  const Data& data;
  std::vector<Similarity> covariates;
  Process process;
  LabelView draws;
  Eigen::VectorXd log_u;  ///< by draw
};

/// A row for each new item. With no response, only `membership` is filled.
struct PartitionPrediction {
  /// Where a random companion lies among the reference's clusters; last, the probability of a new cluster.
  DrawMatrix<double> membership;
  Eigen::VectorXd mean, sd;
  Eigen::VectorXd log_density;   ///< of the item's own response; NaN where that is missing
  DrawMatrix<double> simulated;  ///< `n_simulations` responses for each draw
};

/// `response` is null, or a module that has as_response(). `parameters` has those of the covariates and then
/// of the response in each draw; with no columns, they are drawn again. All items share their random numbers,
/// so an item's result does not depend on which others are predicted with it.
PartitionPrediction predict_items(const ExtendedModel& model, const Eigen::VectorXi& reference,
                                  const Module* response, const DrawMatrix<double>& parameters,
                                  int n_simulations, std::uint64_t seed, Workers& workers);

/// For each draw and new item, a fitted member of a cluster drawn for it, or -1 for a new cluster.
/// Item j draws from the stream keyed by (seed, keys[j]). Any parameters of the modules are drawn again.
DrawMatrix<int> draw_companions(const ExtendedModel& model, const std::vector<std::uint64_t>& keys,
                                std::uint64_t seed, Workers& workers);

}  // namespace gibbous
