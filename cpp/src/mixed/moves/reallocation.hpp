#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>
#include <vector>

#include "gibbous/mixed/allocation.hpp"
#include "mixed/block_state.hpp"

namespace gibbous {

/// Joins a term's Allocation to its block. The block's k-th value is cluster k's effect; those past the last
/// cluster meet no cell, and so are draws from the prior.
class Reallocation : private UnitLikelihood {
 public:
  Reallocation(BlockState& state, const Block::Member& member);

  void update(bool tuning);

  const Block::Member& member() const { return member_; }
  const Allocation& allocation() const { return *allocation_; }
  double unit_effect(int unit) const {
    return member_.unit * state_.x[member_.positions[allocation_->labels()[unit]]];
  }
  /// Units with equal effects form the clusters. The chain's hyperparameters must be set first.
  void set_unit_effects(std::span<const double> effects);

 private:
  void log_likelihood(int unit, std::span<const double> effects, std::span<double> out) override;
  bool draw_gaussian(std::span<const double> unit_effects, std::span<double> precision,
                     std::span<double> linear) override;
  void approximate_gaussian(std::span<double> precision, std::span<double> linear) override;

  void sum_by_unit(const Eigen::VectorXd& at, std::span<double> precision, std::span<double> linear) const;
  void read_hypers();
  void point_cells_at_clusters();

  BlockState& state_;
  const Block::Member& member_;
  std::unique_ptr<Allocation> allocation_;
  std::vector<int> unit_of_cell_, positions_;
  std::vector<double> hyper_, effects_;  // in the model's units, not the sampler's
  Eigen::VectorXd others_;               // each cell's predictors without its unit's effect
  Surrogate gaussians_;
  std::vector<int> first_of_unit_, sorted_cells_;  // the cells again, unit after unit
};

}  // namespace gibbous
