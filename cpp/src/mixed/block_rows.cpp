#include "mixed/block_rows.hpp"

#include <numeric>

#include "linalg/dense_kernels.hpp"

namespace gibbous {
namespace {

const double* weights(const IndexedColumn& column, Chunk chunk) {
  return column.weight.empty() ? nullptr : column.weight.data() + chunk.begin;
}

/// out[index[i]] += weight[i] * values[i]
void scatter(const IndexedColumn& column, Chunk chunk, const double* values, double* out) {
  const int* index = column.index.data() + chunk.begin;
  if (const double* weight = weights(column, chunk)) {
    for (int i = 0; i < chunk.n; ++i) out[index[i]] += weight[i] * values[i];
  } else {
    for (int i = 0; i < chunk.n; ++i) out[index[i]] += values[i];
  }
}

/// A sum for each shard, on a cache line of its own.
class ShardedSum {
 public:
  explicit ShardedSum(int n_shards) : n_shards_(n_shards) {
    for (int shard = 0; shard < n_shards; ++shard) parts_[shard][0] = 0;
  }
  void add(Chunk chunk, double value) { parts_[chunk.shard][0] += value; }
  double total() const {
    return std::accumulate(parts_, parts_ + n_shards_, 0.,
                           [](double sum, const double* part) { return sum + *part; });
  }

 private:
  int n_shards_;
  double parts_[Block::kMostShards][8];
};

}  // namespace

BlockRows::BlockRows(const Block& block, ChainState& chain)
    : rest(chain.response.offset()), block_(block), chain_(chain) {
  for (int shard = 0; shard < block.n_shards; ++shard) {
    shards_.push_back({VectorRng(chain.rng), Eigen::VectorXd(shard == 0 ? 0 : block.gram_size()),
                       Eigen::VectorXd(Cells::kChunk * block.pattern.stride())});
  }
}

void BlockRows::add_other_shards(Eigen::VectorXd& total) {
  if (block_.n_shards == 1) return;
  constexpr Eigen::Index kSlice = 16384;
  chain_.workers->for_each(static_cast<int>((total.size() + kSlice - 1) / kSlice), [&](int slice) {
    const Eigen::Index begin = slice * kSlice, n = std::min(kSlice, total.size() - begin);
    for (int shard = 1; shard < block_.n_shards; ++shard)
      total.segment(begin, n) += shards_[shard].sums.segment(begin, n);
  });
}

void BlockRows::add_to_gram(Chunk chunk, const double* weight, const double* linear, double* gram) {
  const DenseKernels& dense = dense_kernels();
  const int p = block_.pattern.n_border(), stride = block_.pattern.stride();
  const double* border = block_.border_by_row.data() + std::int64_t{chunk.begin} * stride;
  double* weighted = shards_[chunk.shard].weighted_border.data();
  double shifted[Cells::kChunk];
  gram[block_.gram_size() - 1] +=
      likelihood_kernels().shift_gaussian(chunk.n, rest.data() + chunk.begin, weight, linear, shifted);
  dense.weigh_rows(border, chunk.n, stride, weight, shifted, p, weighted);
  dense.add_gram(border, weighted, chunk.n, p, stride, 1,
                 gram + std::int64_t{block_.pattern.n_nodes()} * stride);
  for (const auto& column : sparse().columns) {
    dense.scatter_rows(weighted, chunk.n, stride, column.index.data() + chunk.begin, weights(column, chunk),
                       gram);
  }
  for (const auto& product : sparse().products)
    scatter(product, chunk, weight, gram + block_.pattern.dense_size());
}

void BlockRows::predict(Chunk chunk, const double* x, double scale, const double* start, double* out) const {
  const int p = block_.pattern.n_border();
  dense_kernels().add_product(block_.border_by_chunk.data() + std::int64_t{chunk.begin} * p, chunk.n, p,
                              x + block_.pattern.n_nodes(), scale, start + chunk.begin, out);
  for (const auto& column : sparse().columns) {
    dense_kernels().add_gathered(x, chunk.n, column.index.data() + chunk.begin, weights(column, chunk), scale,
                                 out);
  }
}

void BlockRows::predict(const Eigen::VectorXd& x, double scale, const Eigen::VectorXd& start,
                        Eigen::VectorXd& out) {
  out.resize(block_.n_cells);
  for_each_chunk(
      [&](Chunk chunk) { predict(chunk, x.data(), scale, start.data(), out.data() + chunk.begin); });
}

double BlockRows::residual(const Eigen::VectorXd& x, double size, const Eigen::VectorXd& weight,
                           const Eigen::VectorXd& linear, bool with_value, Eigen::VectorXd& eta,
                           Eigen::VectorXd& gradient) {
  const auto kernel = with_value ? likelihood_kernels().residual : likelihood_kernels().residual_gradient;
  const CellCounts counts = chain_.response.counts(size);
  const int p = block_.pattern.n_border();
  ShardedSum sum(block_.n_shards);
  eta.resize(block_.n_cells);
  sum_shards(gradient, x.size(), [&](Chunk chunk, double* sums) {
    double slope[Cells::kChunk], unkept[Cells::kChunk];
    double* at = with_value ? eta.data() + chunk.begin : unkept;
    predict(chunk, x.data(), 1, rest.data(), at);
    sum.add(chunk, kernel(slice(counts, chunk.begin, chunk.n), at, weight.data() + chunk.begin,
                          linear.data() + chunk.begin, slope));
    dense_kernels().add_transposed_product(block_.border_by_chunk.data() + std::int64_t{chunk.begin} * p,
                                           chunk.n, p, slope, sums + block_.pattern.n_nodes());
    for (const auto& column : sparse().columns) scatter(column, chunk, slope, sums);
  });
  return sum.total();
}

double BlockRows::log_likelihood(double size) {
  const CellCounts counts = chain_.response.counts(size);
  ShardedSum sum(block_.n_shards);
  for_each_chunk([&](Chunk chunk) {
    sum.add(chunk, likelihood_kernels().log_likelihood(slice(counts, chunk.begin, chunk.n),
                                                       chain_.eta.data() + chunk.begin));
  });
  return sum.total() + chain_.response.log_normaliser(size);
}

void BlockRows::redirect(const std::vector<int>& positions) {
  if (!redirected_) redirected_ = block_.sparse;
  redirected_->columns[0].index = redirected_->products[0].index = positions;
}

}  // namespace gibbous
