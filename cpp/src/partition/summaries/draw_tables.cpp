#include "partition/summaries/draw_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"

namespace gibbous {

LabelsByItem::LabelsByItem(const LabelView& draws, const Workers& workers)
    : n_items(draws.n_items()), n_draws(static_cast<int>(draws.n_draws())), first_cluster{0} {
  require(draws.n_draws() >= 1 && n_items >= 1, "labels must have at least one draw and one item");
  require(draws.n_draws() <= 1 << 30, "labels has more than 2^30 draws");
  labels.resize(static_cast<std::size_t>(n_items) * n_draws);
  constexpr int kBatch = 32;  // a cache line of each item's labels
  std::vector<int> rows(static_cast<std::size_t>(std::min(kBatch, n_draws)) * n_items);
  for (int start = 0; start < n_draws; start += kBatch) {
    workers.checkpoint();
    const std::size_t count = std::min(kBatch, n_draws - start);
    for (std::size_t t = 0; t < count; ++t) {
      const int n_clusters = draws.read(start + t, &rows[t * n_items]);
      require(n_clusters <= 1 << 16, "draw ", start + t, " has ", n_clusters,
              " clusters; the limit is 65,536");
      require(first_cluster.back() <= std::numeric_limits<int>::max() - n_clusters,
              "the draws have more than 2^31 clusters in all: use fewer of them");
      most_clusters = std::max(most_clusters, n_clusters);
      first_cluster.push_back(first_cluster.back() + n_clusters);
    }
    for (std::size_t i = 0; i < static_cast<std::size_t>(n_items); ++i) {
      for (std::size_t t = 0; t < count; ++t) labels[i * n_draws + start + t] = rows[t * n_items + i];
    }
  }
}

std::vector<double> loss_terms(PartitionLoss loss, int n_items) {
  std::vector<double> terms(n_items + 1);
  for (int size = 1; size <= n_items; ++size) {
    const double share = static_cast<double>(size) / n_items;
    terms[size] = share * (loss == PartitionLoss::vi ? std::log2(size) : share);
  }
  return terms;
}

int checked_reference(const Eigen::VectorXi& reference, int n_items) {
  require(n_items >= 1 && reference.size() == n_items, "the partition has ", reference.size(),
          " labels, but the draws have ", n_items, " items");
  require(reference.minCoeff() >= 0 && reference.maxCoeff() < n_items,
          "the partition's labels must lie between 0 and ", n_items - 1);
  return reference.maxCoeff() + 1;
}

void cross_tabulate(const int* labels, int n_clusters, const Eigen::VectorXi& reference, int n_reference,
                    DrawMatrix<double>& counts) {
  counts.setZero(n_clusters, n_reference);
  for (Eigen::Index i = 0; i < reference.size(); ++i) ++counts(labels[i], reference[i]);
}

}  // namespace gibbous
