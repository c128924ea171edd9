#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "mixed/chain_state.hpp"
#include "mixed/plan/block.hpp"

namespace gibbous {

/// One chain's passes over the cells for one block, in which eta = rest + A x. Each pass takes a chunk
/// through all its steps while that is in cache, on the chain's threads.
class BlockRows {
 public:
  BlockRows(const Block& block, ChainState& chain);

  /// Sums A'WA, A'(linear - W rest) and the log at x = 0 of a Gaussian in eta. For each chunk,
  /// source(chunk, weight, linear) gives that Gaussian: it fills the two buffers, or points elsewhere.
  template <class Source>
  void sum_gram(Eigen::VectorXd& gram, Source&& source) {
    sum_shards(gram, block_.gram_size(), [&](Chunk chunk, double* sums) {
      double weight_buffer[Cells::kChunk], linear_buffer[Cells::kChunk];
      double *weight = weight_buffer, *linear = linear_buffer;
      source(chunk, weight, linear);
      add_to_gram(chunk, weight, linear, sums);
    });
  }

  /// out = start + scale * A x
  void predict(const Eigen::VectorXd& x, double scale, const Eigen::VectorXd& start, Eigen::VectorXd& out);

  /// Gives the gradient in x of the log likelihood minus a Gaussian. Only if `with_value` does it return that
  /// difference, and set `eta` from x.
  double residual(const Eigen::VectorXd& x, double size, const Eigen::VectorXd& weight,
                  const Eigen::VectorXd& linear, bool with_value, Eigen::VectorXd& eta,
                  Eigen::VectorXd& gradient);

  /// The whole log likelihood at the chain's predictor.
  double log_likelihood(double size);

  template <class Visit>
  void for_each_chunk(Visit&& visit) {
    gibbous::for_each_chunk(chain_.plan.cells, block_.n_shards, *chain_.workers, visit);
  }
  VectorRng& stream(Chunk chunk) { return shards_[chunk.shard].rng; }

  /// Points the cells at these positions in place of the block's only sparse column.
  void redirect(const std::vector<int>& positions);

  Eigen::VectorXd rest;  ///< the offset and the other blocks' terms

 private:
  struct Shard {
    VectorRng rng;
    Eigen::VectorXd sums, weighted_border;
  };

  /// total = the sum over chunks of what add(chunk, sums) adds to an array of `length` zeros.
  template <class Add>
  void sum_shards(Eigen::VectorXd& total, Eigen::Index length, Add&& add) {
    total.resize(length);
    int opened[Block::kMostShards] = {};
    for_each_chunk([&](Chunk chunk) {
      Eigen::VectorXd& sums = chunk.shard == 0 ? total : shards_[chunk.shard].sums;
      if (opened[chunk.shard] == 0) {
        sums.head(length).setZero();
        opened[chunk.shard] = 1;
      }
      add(chunk, sums.data());
    });
    add_other_shards(total);
  }
  void add_other_shards(Eigen::VectorXd& total);
  void add_to_gram(Chunk chunk, const double* weight, const double* linear, double* gram);
  void predict(Chunk chunk, const double* x, double scale, const double* start,
               double* out) const;  // `out` is the chunk's own
  const SparseDesign& sparse() const { return redirected_ ? *redirected_ : block_.sparse; }

  const Block& block_;
  ChainState& chain_;
  std::vector<Shard> shards_;
  std::optional<SparseDesign> redirected_;
};

}  // namespace gibbous
