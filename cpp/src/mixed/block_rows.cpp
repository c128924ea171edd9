#include "mixed/block_rows.hpp"

#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "likelihoods/scratch.hpp"
#include "linalg/dense_kernels.hpp"

namespace gibbous {
namespace {

const double* weights(const IndexedColumn& column, Chunk chunk) {
  return column.weight.empty() ? nullptr : column.weight.data() + chunk.begin;
}

/// out[index[i]] += weight[i] * values[i], for each of kCount columns that have weights or else have none. An
/// addition must wait for the last one to the same place, and the other columns fill that time.
template <int kCount, bool kWeighted>
void scatter_together(const SparseDesign::Column* columns, Chunk chunk, const double* values, double* out) {
  const int* index[kCount];
  const double* weight[kCount];
  for (int k = 0; k < kCount; ++k)
    index[k] = columns[k].index.data() + chunk.begin, weight[k] = weights(columns[k], chunk);
  for (int first = 0; first < chunk.n; first += kMaxLanes) {
    for (int i = first; i < first + kMaxLanes; ++i) {
      const double value = values[i];
      for (int k = 0; k < kCount; ++k) out[index[k][i]] += kWeighted ? weight[k][i] * value : value;
    }
  }
}

/// The same for any columns, each with the values of its own source.
void scatter(std::span<const SparseDesign::Column> columns, Chunk chunk, const double* const* values,
             double* out) {
  constexpr std::size_t kMost = 3;
  constexpr decltype(&scatter_together<1, false>) kernels[2][kMost] = {
      {scatter_together<1, false>, scatter_together<2, false>, scatter_together<3, false>},
      {scatter_together<1, true>, scatter_together<2, true>, scatter_together<3, true>}};
  for (std::size_t count = 1; !columns.empty(); columns = columns.subspan(std::exchange(count, 1))) {
    const SparseDesign::Column& first = columns[0];
    while (count < std::min(kMost, columns.size()) && columns[count].source == first.source &&
           columns[count].weight.empty() == first.weight.empty())
      ++count;
    kernels[!first.weight.empty()][count - 1](&first, chunk, values[first.source], out);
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
    : centre(chain.response.offset()), block_(block), chain_(chain) {
  const int n_weights = triangle_index(block.n_predictors, 0);
  for (int k = 0; k < block.n_shards; ++k) {
    Shard& shard = shards_.emplace_back(Shard{VectorRng(chain.rng),
                                              Eigen::VectorXd(k == 0 ? 0 : block.gram_size()),
                                              Eigen::VectorXd(Cells::kChunk * block.pattern.stride()),
                                              Eigen::VectorXd(Cells::kChunk * block.pattern.stride()),
                                              Eigen::MatrixXd(Cells::kChunk, n_weights),
                                              {},
                                              std::vector<double*>(n_weights)});
    for (auto column : shard.room.colwise()) shard.room_columns.push_back(column.data());
  }
}

/// total = the sum over chunks of what add(chunk, sums) adds to an array of `length` zeros.
template <class Add>
void BlockRows::sum_shards(Eigen::VectorXd& total, Eigen::Index length, Add&& add) {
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

void BlockRows::add_other_shards(Eigen::VectorXd& total) {
  if (block_.n_shards == 1) return;
  constexpr Eigen::Index kSlice = 16384;
  chain_.workers->for_each(static_cast<int>((total.size() + kSlice - 1) / kSlice), [&](int slice) {
    const Eigen::Index begin = slice * kSlice, n = std::min(kSlice, total.size() - begin);
    for (int shard = 1; shard < block_.n_shards; ++shard)
      total.segment(begin, n) += shards_[shard].sums.segment(begin, n);
  });
}

double* const* BlockRows::weights_of(Surrogate& surrogate, Chunk chunk) {
  std::vector<double*>& columns = shards_[chunk.shard].weights;
  for (std::size_t k = 0; k < columns.size(); ++k)
    columns[k] = surrogate.weight.data() + k * block_.n_cells + chunk.begin;
  return columns.data();
}

void BlockRows::make_room(Surrogate& surrogate, const Eigen::VectorXd& free) const {
  chain_.plan.own.fill(free, surrogate.parameters);
  surrogate.weight.resize(Eigen::Index{block_.n_cells} * triangle_index(block_.n_predictors, 0));
  surrogate.linear.resize(Eigen::Index{block_.n_cells} * block_.n_predictors);
}

void BlockRows::fit(Surrogate& surrogate, const Eigen::VectorXd& free, Eigen::VectorXd* gram,
                    const Surrogate* spread_effect) {
  const SurrogateKernels& kernels = surrogate_kernels();
  const Eigen::Index n = block_.n_cells;
  make_room(surrogate, free);
  const auto fit_chunk = [&](Chunk chunk, double* sums) {
    const PredictorRanges ranges(chain_.tuning.predictors, chunk, free, chain_.plan.own.level(free));
    average(chunk, surrogate, ranges, spread_effect == nullptr && chain_.tuning.predictors.has_spread(), 0);
    const auto add = [&](const Eigen::VectorXd& from, Eigen::VectorXd& to) {
      for (Eigen::Index at = chunk.begin; at < to.size(); at += n)
        kernels.add_scaled(chunk.n, &to[at], 1, &from[at], &to[at]);
    };
    if (spread_effect != nullptr)
      add(spread_effect->weight, surrogate.weight), add(spread_effect->linear, surrogate.linear);
    const ChunkOf centres(centre, n, chunk), linear(surrogate.linear, n, chunk);
    const CellGaussians cells{chunk.n, block_.n_predictors, centres, weights_of(surrogate, chunk), linear};
    kernels.bound_weights(cells, ranges.most_weight);
    kernels.move_slopes(cells, ranges.mean);
    if (sums != nullptr) add_to_gram(chunk, cells.weight, cells.linear, sums);
  };
  if (gram != nullptr) return sum_shards(*gram, block_.gram_size(), fit_chunk);
  for_each_chunk([&](Chunk chunk) { fit_chunk(chunk, nullptr); });
}

void BlockRows::measure_spread_effect(Surrogate& effect, const Eigen::VectorXd& free) {
  make_room(effect, free);
  for_each_chunk([&](Chunk chunk) {
    average(chunk, effect, {chain_.tuning.predictors, chunk, free, chain_.plan.own.level(free)}, true, -1);
  });
}

/// Averages the slopes and weights over each cell's predictors, by a rule that is exact for cubics: the mean,
/// and a point to either side of it along each axis. For one predictor that is Gauss and Hermite's. The
/// predictors of a separable likelihood share one axis. Without `spread` the rule is the mean alone.
void BlockRows::average(Chunk chunk, Surrogate& surrogate, const PredictorRanges& ranges, bool spread,
                        double more_at_mean) {
  const SurrogateKernels& kernels = surrogate_kernels();
  const int n_predictors = block_.n_predictors, n_axes = chain_.plan.traits.separable ? 1 : n_predictors;
  const double squared_reach = std::max(3, n_axes);
  const ChunkOf slopes(surrogate.linear, block_.n_cells, chunk);
  double *const *linear = slopes, *const *weights = weights_of(surrogate, chunk);
  Columns<> moved, slope;
  double* const* weight = shards_[chunk.shard].room_columns.data();
  bool started = false;
  const auto add_point = [&](const double* const* eta, double share) {
    chain_.response.likelihood().linearise(chain_.response.batch(chunk, eta, surrogate.parameters), slope,
                                           weight);
    const auto add = [&](const double* from, double* to) {
      kernels.add_scaled(chunk.n, started ? to : nullptr, share, from, to);
    };
    for (int k = 0; k < n_predictors; ++k) add(slope[k], linear[k]);
    for (int k = 0; k < triangle_index(n_predictors, 0); ++k) add(weight[k], weights[k]);
    started = true;
  };

  const double at_mean = more_at_mean + (spread ? std::max(0., 1 - n_axes / 3.) : 1);
  if (at_mean != 0) add_point(ranges.mean, at_mean);
  for (int point = 0; spread && point < 2 * n_axes; ++point) {
    const double distance = (point % 2 == 0 ? -1 : 1) * std::sqrt(squared_reach / 3);
    Inputs eta(ranges.mean, n_predictors);
    for (int k = point / 2; k < n_predictors; k += n_axes) {
      kernels.add_scaled(chunk.n, ranges.mean[k], distance, ranges.reach[k], moved[k]);
      eta[k] = moved[k];
    }
    add_point(eta, 0.5 / squared_reach);
  }
}

void BlockRows::recentre(Surrogate& surrogate, const Eigen::VectorXd& old_centre, Eigen::VectorXd& gram) {
  const Eigen::Index n = block_.n_cells;
  sum_shards(linear_sums_, block_.pattern.size(), [&](Chunk chunk, double* sums) {
    const ChunkOf linear(surrogate.linear, n, chunk);
    surrogate_kernels().move_slopes(
        {chunk.n, block_.n_predictors, ChunkOf(centre, n, chunk), weights_of(surrogate, chunk), linear},
        ChunkOf(old_centre, n, chunk));
    add_transposed(chunk, linear, sums);
  });
  const Eigen::Index stride = block_.pattern.stride(), column = block_.pattern.n_border();
  for (Eigen::Index i = 0; i < linear_sums_.size(); ++i) gram[i * stride + column] = linear_sums_[i];
}

void BlockRows::draw_weights(Eigen::VectorXd& gram) {
  chain_.plan.own.fill(chain_.free, parameters_);
  sum_shards(gram, block_.gram_size(), [&](Chunk chunk, double* sums) {
    Columns<1> weight, linear;
    const double *eta = chain_.eta.data() + chunk.begin, *at = centre.data() + chunk.begin;
    chain_.response.likelihood().polya_gamma(chain_.response.batch(chunk, &eta, parameters_),
                                             shards_[chunk.shard].rng, weight[0], linear[0]);
    for (int i = 0; i < chunk.n; ++i) linear[0][i] -= weight[0][i] * at[i];
    add_to_gram(chunk, weight, linear, sums);
  });
}

void BlockRows::add_to_gram(Chunk chunk, const double* const* weight, const double* const* linear,
                            double* gram) {
  const DenseKernels& dense = dense_kernels();
  const int p = block_.pattern.n_border(), stride = block_.pattern.stride();
  double* border = shards_[chunk.shard].border.data();
  dense.to_rows(block_.border_column(chunk, 0), chunk.n, p, stride, border);
  double *weighted = shards_[chunk.shard].weighted_border.data(),
         *corner = gram + std::int64_t{block_.pattern.n_nodes()} * stride;
  // For each predictor: the border under its weights against every other, and its linear term as a last
  // column.
  for (int k = 0; k < block_.n_predictors; ++k) {
    dense.weigh_rows(border, chunk.n, stride, weight[triangle_index(k, 0)], linear[k], p, weighted);
    for (const auto [first, count, predictor] : block_.border_runs) {
      if (predictor > 0)
        surrogate_kernels().weigh_columns(border, chunk.n, stride, weight[triangle_index(k, predictor)],
                                          first, first + count, weighted);
    }
    if (block_.n_predictors == 1) dense.add_gram(border, weighted, chunk.n, p, stride, 1, corner);
    for (const auto [first, count, predictor] : block_.border_runs) {
      for (int j = first; j < first + count && predictor == k && block_.n_predictors > 1; ++j)
        dense.add_row_sum(weighted, chunk.n, stride, block_.border_column(chunk, j), 1, corner + j * stride);
    }
    for (const auto& column : sparse().columns) {
      if (column.source == k)
        dense.scatter_rows(weighted, chunk.n, stride, column.index.data() + chunk.begin,
                           weights(column, chunk), gram);
    }
  }
  scatter(sparse().products, chunk, weight, gram + block_.pattern.dense_size());
}

void BlockRows::predict(Chunk chunk, const double* x, double scale, const double* const* start,
                        double* const* out) const {
  unsigned started = 0;
  for (const auto [first, count, k] : block_.border_runs) {
    dense_kernels().add_product(block_.border_column(chunk, first), chunk.n, count,
                                x + block_.pattern.n_nodes() + first, scale,
                                (started >> k & 1) != 0 ? out[k] : start[k], out[k]);
    started |= 1U << k;
  }
  for (const auto& column : sparse().columns) {
    dense_kernels().add_gathered(x, chunk.n, column.index.data() + chunk.begin, weights(column, chunk), scale,
                                 out[column.source]);
  }
}

void BlockRows::predict(const Eigen::VectorXd& x, double scale, const Eigen::VectorXd& start,
                        Eigen::VectorXd& out) {
  out.resize(start.size());
  for_each_chunk([&](Chunk chunk) {
    predict(chunk, x.data(), scale, ChunkOf(start, block_.n_cells, chunk),
            ChunkOf(out, block_.n_cells, chunk));
  });
}

double BlockRows::residual(Chunk chunk, const double* x, Surrogate& surrogate, double* const* eta,
                           bool with_value, double* const* slope) {
  const Eigen::VectorXd& baseline = chain_.tuning.baseline;
  const ChunkOf centres(centre, block_.n_cells, chunk), linear(surrogate.linear, block_.n_cells, chunk);
  alignas(64) Column values;
  double* value = with_value ? values : nullptr;
  predict(chunk, x, 1, centres, eta);
  chain_.response.likelihood().evaluate(chain_.response.batch(chunk, eta, surrogate.parameters), value,
                                        slope);
  return surrogate_kernels().subtract(
      {chunk.n, block_.n_predictors, centres, weights_of(surrogate, chunk), linear}, eta, value,
      baseline.size() > 0 ? &baseline[chunk.begin] : nullptr, slope);
}

void BlockRows::add_transposed(Chunk chunk, const double* const* slope, double* sums) const {
  for (const auto [first, count, k] : block_.border_runs) {
    dense_kernels().add_transposed_product(block_.border_column(chunk, first), chunk.n, count, slope[k],
                                           sums + block_.pattern.n_nodes() + first);
  }
  scatter(sparse().columns, chunk, slope, sums);
}

double BlockRows::residual(const Eigen::VectorXd& x, Surrogate& surrogate, Eigen::VectorXd& eta,
                           Eigen::VectorXd& slopes) {
  ShardedSum sum(block_.n_shards);
  eta.resize(centre.size()), slopes.resize(centre.size());
  for_each_chunk([&](Chunk chunk) {
    sum.add(chunk, residual(chunk, x.data(), surrogate, ChunkOf(eta, block_.n_cells, chunk), true,
                            ChunkOf(slopes, block_.n_cells, chunk)));
  });
  return sum.total();
}

void BlockRows::transpose(const Eigen::VectorXd& slopes, Eigen::VectorXd& out) {
  sum_shards(out, block_.pattern.size(), [&](Chunk chunk, double* sums) {
    add_transposed(chunk, ChunkOf(slopes, block_.n_cells, chunk), sums);
  });
}

double BlockRows::residual_and_gradient(const Eigen::VectorXd& x, Surrogate& surrogate, Eigen::VectorXd* eta,
                                        Eigen::VectorXd& gradient) {
  ShardedSum sum(block_.n_shards);
  if (eta != nullptr) eta->resize(centre.size());
  sum_shards(gradient, x.size(), [&](Chunk chunk, double* sums) {
    Columns<> slope, unkept;
    sum.add(chunk, eta != nullptr ? residual(chunk, x.data(), surrogate, ChunkOf(*eta, block_.n_cells, chunk),
                                             true, slope)
                                  : residual(chunk, x.data(), surrogate, unkept, false, slope));
    add_transposed(chunk, slope, sums);
  });
  return sum.total();
}

void BlockRows::evaluate(Chunk chunk, double* values) const {
  Columns<> unused;
  const ChunkOf eta(chain_.eta, block_.n_cells, chunk);
  chain_.response.likelihood().evaluate(chain_.response.batch(chunk, eta, parameters_), values, unused);
}

double BlockRows::log_likelihood(const Eigen::VectorXd& free) {
  const Eigen::VectorXd& baseline = chain_.tuning.baseline;
  chain_.plan.own.fill(free, parameters_);
  ShardedSum sum(block_.n_shards);
  for_each_chunk([&](Chunk chunk) {
    Column values;
    evaluate(chunk, values);
    sum.add(chunk,
            surrogate_kernels().subtract({chunk.n, 0, nullptr, nullptr, nullptr}, nullptr, values,
                                         baseline.size() > 0 ? &baseline[chunk.begin] : nullptr, nullptr));
  });
  return sum.total() + chain_.response.log_normaliser(parameters_);
}

Eigen::VectorXd BlockRows::cell_log_likelihoods() {
  chain_.plan.own.fill(chain_.free, parameters_);
  Eigen::VectorXd values(block_.n_cells);
  for_each_chunk([&](Chunk chunk) { evaluate(chunk, values.data() + chunk.begin); });
  return values;
}

void BlockRows::redirect(const std::vector<int>& positions) {
  if (!redirected_) redirected_ = block_.sparse;
  redirected_->columns[0].index = redirected_->products[0].index = positions;
}

}  // namespace gibbous
