#include "gibbous/partition/summaries/estimates.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "partition/summaries/draw_tables.hpp"
#include "partition/summaries/summary_kernels.hpp"

namespace gibbous {

Eigen::VectorXd losses(const LabelView& draws, const Eigen::VectorXi& estimate, PartitionLoss loss,
                       Workers& workers) {
  const int n = draws.n_items();
  require(draws.n_draws() >= 1, "labels must have at least one draw");
  std::vector<std::vector<int>> clusters(checked_reference(estimate, n));
  for (int i = 0; i < n; ++i) clusters[estimate[i]].push_back(i);
  std::vector<int> everyone(n), labels(n), counts(n);
  std::iota(everyone.begin(), everyone.end(), 0);
  const std::vector<double> f = loss_terms(loss, n);
  const auto sum_over_pieces = [&](const std::vector<int>& items) {
    double total = 0;
    for (const int i : items) ++counts[labels[i]];
    for (const int i : items) total += f[std::exchange(counts[labels[i]], 0)];
    return total;
  };
  Eigen::VectorXd by_draw(draws.n_draws());
  for (Eigen::Index t = 0; t < draws.n_draws(); ++t) {
    workers.checkpoint();
    draws.read(t, labels.data());
    double total = sum_over_pieces(everyone);
    for (const auto& cluster : clusters) total += f[cluster.size()] - 2 * sum_over_pieces(cluster);
    by_draw[t] = std::max(0.0, total);
  }
  return by_draw;
}

double expected_loss(const LabelView& draws, const Eigen::VectorXi& estimate, PartitionLoss loss,
                     Workers& workers) {
  return losses(draws, estimate, loss, workers).mean();
}

DrawMatrix<double> coclustering(const LabelView& draws, Workers& workers) {
  const LabelsByItem by_item(draws, workers);
  const int n = by_item.n_items;
  DrawMatrix<double> together(n, n);
  const int tile = std::clamp(100'000 / by_item.n_draws, 1, 32);  // rows whose labels stay in the cache
  workers.for_each((n + tile - 1) / tile, [&](int block) {
    const int end = std::min(n, (block + 1) * tile);
    for (int j = 0; j < end; ++j) {
      workers.checkpoint();
      for (int i = std::max(j, block * tile); i < end; ++i) {
        const double equal = summary_kernels().count_equal(by_item.of(i), by_item.of(j), by_item.n_draws);
        together(i, j) = together(j, i) = equal / by_item.n_draws;
      }
    }
  });
  return together;
}

DrawMatrix<double> membership(const LabelView& draws, const Eigen::VectorXi& reference, Workers& workers) {
  const int n = draws.n_items(), n_reference = checked_reference(reference, n);
  require(draws.n_draws() >= 1, "labels must have at least one draw");
  DrawMatrix<double> shares = DrawMatrix<double>::Zero(n, n_reference + 1), counts;
  std::vector<int> labels(n);
  Eigen::VectorXd per_companion;
  for (Eigen::Index t = 0; t < draws.n_draws(); ++t) {
    workers.checkpoint();
    const int n_clusters = draws.read(t, labels.data());
    cross_tabulate(labels.data(), n_clusters, reference, n_reference, counts);
    per_companion = 1 / (counts.rowwise().sum().array() - 1);
    for (int i = 0; i < n; ++i) {
      const double weight = per_companion[labels[i]];
      if (weight > 1) {
        ++shares(i, n_reference);
        continue;
      }
      for (int c = 0; c < n_reference; ++c)
        shares(i, c) += weight * (counts(labels[i], c) - (c == reference[i]));
    }
  }
  shares /= static_cast<double>(draws.n_draws());
  return shares;
}

}  // namespace gibbous
