#pragma once

#include <algorithm>
#include <vector>

#include "gibbous/mixed/model.hpp"

namespace gibbous {

/// The data's rows as the sampler visits them. Rows with one design and offset always share their predictors,
/// so they can be merged into a cell: any such rows if the likelihood can add them up, else those with one
/// response. Rows that are not independent never merge. Cells are padded to whole vectors and are worked on
/// in chunks.
struct Cells {
  static constexpr int kChunk = Batch::kMostRows;

  Cells(const MixedModel& model, bool merge);

  int size() const { return static_cast<int>(row_of_cell.size()); }
  int n_chunks() const { return (size() + kChunk - 1) / kChunk; }

  /// The row of the next cell, or -1 if that is padding.
  int row_after(int cell) const {
    return cell + 1 < size() && cell_of_row[row_of_cell[cell + 1]] == cell + 1 ? row_of_cell[cell + 1] : -1;
  }

  /// A value per row as a value per cell.
  template <class Value>
  std::vector<Value> pick(const std::vector<Value>& by_row) const {
    std::vector<Value> by_cell;
    if (by_row.empty()) return by_cell;
    by_cell.reserve(row_of_cell.size());
    for (const int row : row_of_cell) by_cell.push_back(by_row[row]);
    return by_cell;
  }

  std::vector<int> row_of_cell;  ///< one of its rows; any row for padding
  std::vector<int> cell_of_row;
};

/// Cells [begin, begin + n), and the share of the work that they belong to.
struct Chunk {
  int shard, begin, n;
};

/// A chunk's part of each predictor, in a vector that holds `n_cells` values of one predictor after another.
template <class Vector>
class ChunkOf {
 public:
  using Pointer = decltype(std::declval<Vector&>().data());

  ChunkOf(Vector& values, Eigen::Index n_cells, Chunk chunk) {
    int k = 0;
    for (Eigen::Index at = chunk.begin; at < values.size(); at += n_cells) columns_[k++] = values.data() + at;
  }
  operator const Pointer*() const { return columns_; }

 private:
  Pointer columns_[Batch::kMostInputs];
};

/// Visits every chunk, each shard's in order on one thread. Shards are fixed by the model, never by the
/// threads, so sums and random streams that are kept by shard give the same bits at any thread count.
template <class Visit>
void for_each_chunk(const Cells& cells, int n_shards, Workers& workers, Visit&& visit) {
  workers.for_each(n_shards, [&](int shard) {
    const std::int64_t n_chunks = cells.n_chunks();
    for (auto chunk = shard * n_chunks / n_shards; chunk < (shard + 1) * n_chunks / n_shards; ++chunk) {
      const int begin = static_cast<int>(chunk) * Cells::kChunk;
      visit(Chunk{shard, begin, std::min(Cells::kChunk, cells.size() - begin)});
    }
  });
}

}  // namespace gibbous
