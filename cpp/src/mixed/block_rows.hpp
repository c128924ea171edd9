#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "mixed/chain_state.hpp"
#include "mixed/plan/block.hpp"
#include "mixed/surrogate_kernels.hpp"

namespace gibbous {

/// A Gaussian stand-in for every cell's log likelihood; see surrogate_kernels.hpp.
struct Surrogate {
  Eigen::VectorXd weight, linear;  ///< by cell, one list after another
  ParameterColumns parameters;     ///< the likelihood's own, for which it stands in
};

/// One chain's passes over the cells for one block, in which eta = centre + A x. Each pass takes a chunk
/// through all its steps while that is in cache, on the chain's threads.
class BlockRows {
 public:
  BlockRows(const Block& block, ChainState& chain);

  /// Fits the surrogate to the likelihood where warm-up found the predictors, at these hyperparameters.
  /// Unless `gram` is null it also sums A' weight A and A' linear into that. With a `spread_effect` it reads
  /// the likelihood only at the predictors' means, and adds that.
  void fit(Surrogate& surrogate, const Eigen::VectorXd& free, Eigen::VectorXd* gram,
           const Surrogate* spread_effect = nullptr);
  /// What averaging over the predictors' spread adds to the weights and slopes at their means.
  void measure_spread_effect(Surrogate& effect, const Eigen::VectorXd& free);
  /// Mends a surrogate and its sums, which were made about another centre.
  void recentre(Surrogate& surrogate, const Eigen::VectorXd& old_centre, Eigen::VectorXd& gram);
  /// The sums for Polya-Gamma weights, drawn at the chain's state.
  void draw_weights(Eigen::VectorXd& gram);

  /// out = start + scale * A x
  void predict(const Eigen::VectorXd& x, double scale, const Eigen::VectorXd& start, Eigen::VectorXd& out);

  /// Returns the log likelihood minus the surrogate at x, and gives each cell's predictors and slopes in
  /// them.
  double residual(const Eigen::VectorXd& x, Surrogate& surrogate, Eigen::VectorXd& eta,
                  Eigen::VectorXd& slopes);
  /// out = A' slopes
  void transpose(const Eigen::VectorXd& slopes, Eigen::VectorXd& out);
  /// Both in one pass, for the residual's gradient in x. With a null `eta` it returns 0, and is quicker.
  double residual_and_gradient(const Eigen::VectorXd& x, Surrogate& surrogate, Eigen::VectorXd* eta,
                               Eigen::VectorXd& gradient);

  /// The log likelihood at the chain's predictors and these hyperparameters, up to a constant.
  double log_likelihood(const Eigen::VectorXd& free);
  /// Each cell's, at the chain's state.
  Eigen::VectorXd cell_log_likelihoods();

  template <class Visit>
  void for_each_chunk(Visit&& visit) {
    gibbous::for_each_chunk(chain_.plan.cells, block_.n_shards, *chain_.workers, visit);
  }

  /// Points the cells at these positions in place of the block's only sparse column.
  void redirect(const std::vector<int>& positions);

  Eigen::VectorXd centre;  ///< the offsets, the other blocks' terms, and this one's at its origin

 private:
  struct Shard {
    VectorRng rng;
    Eigen::VectorXd sums, border, weighted_border;  // the last two hold a chunk, row-major
    Eigen::MatrixXd room;                           // for a chunk's weights
    std::vector<double*> room_columns, weights;
  };

  template <class Add>
  void sum_shards(Eigen::VectorXd& total, Eigen::Index length, Add&& add);
  void add_other_shards(Eigen::VectorXd& total);
  double* const* weights_of(Surrogate& surrogate, Chunk chunk);
  void make_room(Surrogate& surrogate, const Eigen::VectorXd& free) const;
  void average(Chunk chunk, Surrogate& surrogate, const PredictorRanges& ranges, bool spread,
               double more_at_mean);
  void add_to_gram(Chunk chunk, const double* const* weight, const double* const* linear, double* gram);
  void predict(Chunk chunk, const double* x, double scale, const double* const* start,
               double* const* out) const;
  double residual(Chunk chunk, const double* x, Surrogate& surrogate, double* const* eta, bool with_value,
                  double* const* slope);
  void add_transposed(Chunk chunk, const double* const* slope, double* sums) const;
  void evaluate(Chunk chunk, double* values) const;
  const SparseDesign& sparse() const { return redirected_ ? *redirected_ : block_.sparse; }

  const Block& block_;
  ChainState& chain_;
  std::vector<Shard> shards_;
  ParameterColumns parameters_;
  Eigen::VectorXd linear_sums_;  // scratch
  std::optional<SparseDesign> redirected_;
};

}  // namespace gibbous
